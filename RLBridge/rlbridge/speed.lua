-- Fast mode, no-draw mode, and the set-up of a throwaway profile.
local speed = {}

local GAME_SPEED = 64
local FIXED_DT = 0.0499 -- The game logs every frame that is longer than 0.05 s.
local IDLE_FPS = 30

local function nothing() end

-- The game saves its settings, so this is applied before it starts and again once it has read them.
function speed.prepare(settings)
  if settings.fast then
    G.SETTINGS.GAMESPEED, G.SETTINGS.reduced_motion, G.SETTINGS.skip_splash = GAME_SPEED, true, "Yes"
    G.F_MUTE = true -- The sound thread stays on, since Steamodded sends its sounds there at boot.
  end
  if settings.throwaway then
    -- The tutorial fixes the first shop and tags.
    G.F_SKIP_TUTORIAL, G.SETTINGS.tutorial_complete, G.SETTINGS.tutorial_progress = true, true, nil
    G.F_NO_ACHIEVEMENTS, G.SETTINGS.skip_splash = true, "Yes"
  end
end

-- Called once the game has built its window and its item prototypes.
function speed.start(settings)
  speed.prepare(settings)
  if settings.fast and love.window then love.window.setVSync(0) end
  if not settings.draw then
    love.draw = nothing
    if love.graphics then
      love.graphics.present = nothing
      love.graphics.isActive = function() return false end
    end
    if love.window then love.window.minimize() end
  end
  if settings.throwaway then
    for _, prototypes in ipairs({ G.P_CENTERS, G.P_TAGS, G.P_BLINDS }) do
      for _, prototype in pairs(prototypes) do
        prototype.unlocked, prototype.discovered, prototype.alerted = true, true, true
      end
    end
  end
end

-- Returns the time step for this update. A fast game that nobody is playing slows down to spare the CPU.
function speed.pace(settings, dt, idle)
  if not settings.fast then return dt end
  G.FPS_CAP = idle and IDLE_FPS or nil
  return FIXED_DT
end

return speed

-- Keeps the player's saved run. While an agent's run is on screen, the game neither writes nor deletes the save,
-- so not even a crash can cost it, and Continue in the main menu brings it back.
local saving = {}

local GUARDED = { "save_run", "remove_save" }
local hooked, agents_run, replaced

-- A new run shows as a new G.GAME, some updates after it was asked for.
local function is_agents_run()
  if replaced and G.GAME ~= replaced then agents_run, replaced = G.GAME, nil end
  return replaced ~= nil or G.GAME == agents_run
end

saving.update = is_agents_run

local function hook()
  for _, name in ipairs(GUARDED) do
    local original = _G[name]
    _G[name] = function(...)
      if not is_agents_run() then return original(...) end
    end
  end
  hooked = true
end

-- Why the save could not be kept, if it could not.
function saving.obstacle()
  for _, name in ipairs(GUARDED) do
    if type(_G[name]) ~= "function" then
      return "this game has no function " .. name .. ", so your saved run could not be kept"
    end
  end
end

-- The run that `start` begins is never saved.
function saving.start_unsaved(start)
  if not hooked then hook() end
  replaced = G.GAME
  local ok, reason = pcall(start)
  if not ok then
    replaced = nil
    error(reason, 0)
  end
end

return saving

-- Hooks the mod into LÖVE's update loop. With nothing configured, it changes nothing.
local log = require("rlbridge.log")

local main = { VERSION = "0.2.0" }

local HELLO_SECONDS = 1
local IDLE_SECONDS = 2

local function wall_clock()
  return love.timer.getTime()
end

-- Not from math.random, whose state belongs to the game.
local function boot_id()
  return string.format("%x%05x", os.time(), math.floor(wall_clock() * 1e6) % 0xfffff)
end

local function connect(settings)
  local game = require("rlbridge.game")
  local json = require("rlbridge.json")
  local Session = require("rlbridge.session")
  local boot = boot_id()
  local Transport = require(settings.connect:find("://", 1, true) and "rlbridge.zmtp" or "rlbridge.files")
  local transport = Transport.new(settings, wall_clock, boot)
  local session = Session.new(settings, wall_clock, function(text) transport:send(text) end)
  local link, hello_at, busy_at = {}, -math.huge, wall_clock()

  local function hello()
    return json.encode({
      v = Session.PROTOCOL, op = "hello", boot = boot, ready = game.has_booted(),
      mod = main.VERSION, game = G.VERSION, lua = jit and jit.version or _VERSION, system = love._os,
      lovely = require("lovely").version, steamodded = SMODS and SMODS.version, locked = game.locked_keys(),
      heap_mb = collectgarbage("count") / 1024, moveables = #G.I.MOVEABLE,
    })
  end

  function link.update()
    for _, text in ipairs(transport:poll()) do session:receive(text) end
    local now = wall_clock()
    if session.job or not game.has_booted() then busy_at = now end
    session:update()
    if now - hello_at >= HELLO_SECONDS and transport:is_listening() then
      transport:announce(hello())
      hello_at = now
    end
    if settings.throwaway and now - transport.heard_at > settings.orphan_seconds then
      log("no word from Python for " .. settings.orphan_seconds .. " s; quitting")
      love.event.quit()
    end
  end

  function link.is_idle()
    return wall_clock() - busy_at > IDLE_SECONDS
  end

  -- The game's own handler would keep the process alive on a crash screen. This one lets it exit with status 1.
  function link.crash(reason)
    local text = debug.traceback(tostring(reason), 2)
    log("the game crashed: " .. text)
    transport:send(json.encode({ v = Session.PROTOCOL, op = "crash", message = text }))
  end

  return link
end

local function install()
  local settings = require("rlbridge.settings").read()
  if settings.connect == "" and settings.record == "" then return end
  local speed = require("rlbridge.speed")
  local link = settings.connect ~= "" and connect(settings)
  local recorder = settings.record ~= "" and require("rlbridge.recorder").new(settings.record)
  local update, started = love.update, false
  speed.prepare(settings)
  if link and settings.throwaway then love.errorhandler = link.crash end

  function love.update(dt)
    if not started then
      -- By now the game has started, and other mods have set their own handlers and callbacks.
      started = true
      speed.start(settings)
      if link and settings.throwaway then love.errorhandler = link.crash end
      if recorder then recorder:hook() end
    end
    update(speed.pace(settings, dt, link and link.is_idle()))
    if recorder then recorder:update() end
    if link then link.update() end
  end
end

function main.boot()
  if main.booted then return end
  main.booted = true
  local ok, reason = pcall(install)
  if not ok then log("not started: " .. tostring(reason)) end
end

return main

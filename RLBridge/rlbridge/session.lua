-- Answers Python's requests. A step is performed at most once, and answered only when the game has settled.
local actions = require("rlbridge.actions")
local game = require("rlbridge.game")
local json = require("rlbridge.json")
local log = require("rlbridge.log")
local probe = require("rlbridge.probe")
local Run = require("rlbridge.run")
local saving = require("rlbridge.saving")
local settle = require("rlbridge.settle")

local Session = { PROTOCOL = 1 }
Session.__index = Session

function Session.new(settings, clock, send)
  return setmetatable({ settings = settings, clock = clock, send = send, at = 0, retry_count = 0 }, Session)
end

function Session:reply(request, fields)
  fields.v, fields.id = Session.PROTOCOL, request.id
  self.answered = { id = request.id, text = json.encode(fields) }
  self.send(self.answered.text)
end

function Session:refuse(request, code, message)
  self:reply(request, { ok = false, error = { code = code, message = message }, retry_count = self.retry_count })
end

function Session:reply_with_state(request)
  self:reply(request, {
    ok = true, session = self.name, at = self.at, retry_count = self.retry_count,
    state = self.state, revealed = request.reveal and self.revealed or nil,
    card_fields = request.reveal and request.op == "create" and Run.CARD_FIELDS or nil,
  })
end

-- The two jobs below run as coroutines, resumed once an update. They yield what they are waiting for,
-- and return nil, or the reason for refusing.
local function wait_for(watcher)
  for waiting in watcher do coroutine.yield(waiting) end
end

local function close_win_screen()
  if game.shows_win_screen() then G.FUNCS.exit_overlay_menu() end
end

function Session:start_run(config)
  wait_for(function() return not game.has_booted() and "the main menu" or nil end)
  local players_own = not self.settings.throwaway
  local refusal = actions.run_refusal(config) or players_own and saving.obstacle()
  if refusal then return refusal end
  -- A screen change that begins during another can crash the game.
  wait_for(function() return G.screenwipe and "the screen to finish changing" or nil end)
  local previous = G.GAME
  self.latest = nil
  local function start() actions.start_run(config) end
  if players_own then saving.start_unsaved(start) else start() end
  wait_for(settle.watch(function() return G.GAME == previous and "the new run to begin" end))
  actions.sort_hand_by(config.hand_sort)
  self.run = Run.new(config)
end

-- These always lead to another screen, which the game may take some updates to begin building.
local LEAVES_SCREEN = { select_blind = true, cash_out = true, next_round = true }

function Session:play(action)
  if action.type == "restart_run" then
    if not (action.seed or action.deck or action.stake) then return self.run:abandon() end
    local config = json.object()
    for key, value in pairs(self.run.config) do config[key] = value end
    for key, value in pairs(action) do config[key] = value end
    return self:start_run(config)
  end
  if self.run:is_over() then return "the run is over" end
  wait_for(settle.watch(close_win_screen))
  local before = game.phase()
  local note_result = self.run:expect(action)
  local refusal = actions.start(action)
  if refusal then return refusal end
  wait_for(settle.watch(function()
    close_win_screen()
    return LEAVES_SCREEN[action.type] and game.phase() == before and "the game to leave " .. before
  end))
  note_result()
end

function Session:begin(request, job, argument)
  self.job = {
    request = request,
    thread = coroutine.create(function() return job(self, argument) end),
    deadline = self.clock() + self.settings.settle_seconds,
  }
end

function Session:finish(request, refusal)
  if refusal and request.op == "step" then
    self.retry_count = self.retry_count + 1
    return self:refuse(request, "illegal_action", refusal)
  elseif refusal then
    return self:refuse(request, "invalid_config", refusal)
  end
  self.name, self.retry_count, self.latest = request.session, 0, request
  self.at = request.op == "create" and 0 or self.at + 1
  self.state, self.revealed = self.run:view(false), self.run:record()
  self:reply_with_state(request)
end

local function gist(request)
  return json.encode({ op = request.op, session = request.session, at = request.at, action = request.action })
end

local function is_repeat(request, earlier)
  return earlier ~= nil and gist(request) == gist(earlier)
end

local handle = {}

function handle.probe(self, request)
  self:reply(request, { ok = true, checks = probe.run(request.jokers) })
end

-- A game holds one session, and a new one replaces it at any time.
function handle.create(self, request)
  if type(request.session) ~= "string" then return self:refuse(request, "bad_request", "name the session") end
  if request.session == self.name then return self:reply_with_state(request) end
  -- A config that is refused must not displace a step that is under way.
  local refusal = game.has_booted() and actions.run_refusal(request.config)
  if refusal then return self:refuse(request, "invalid_config", refusal) end
  self.name = nil
  self:begin(request, self.start_run, request.config)
end

function handle.step(self, request)
  if not self.name or request.session ~= self.name then
    self:refuse(request, "unknown_session", "this game has no session " .. json.encode(request.session))
  elseif not json.is_object(request.action) then
    self:refuse(request, "bad_request", "`action` must be an object")
  elseif is_repeat(request, self.latest) then
    self:reply_with_state(request)
  elseif request.at ~= self.at then
    self:refuse(request, "stale", "the session is at " .. self.at .. ", not " .. json.encode(request.at))
  elseif self.job and request.action.type ~= "restart_run" then
    self:refuse(request, "stale", "another action is already under way at " .. self.at)
  else
    self:begin(request, self.play, request.action)
  end
end

function Session:receive(text)
  local request, reason = json.decode(text)
  if not json.is_object(request) then
    return self:refuse({}, "bad_request", "the request is half-written or not JSON: " .. (reason or "it is no object"))
  end
  -- A person may have left the session's run for the menu, or for a run of their own.
  if self.name and not self.job and not self.run:is_current() then self.name = nil end
  if request.v ~= Session.PROTOCOL then
    self:refuse(request, "unsupported_version", "RLBridge speaks protocol " .. Session.PROTOCOL .. ", not "
      .. json.encode(request.v) .. ": run `balatro-rl game install` again")
  elseif request.id and self.answered and request.id == self.answered.id then
    self.send(self.answered.text)
  elseif self.job and is_repeat(request, self.job.request) then
    if not self.job.deadline then self.job.deadline = self.clock() + self.settings.settle_seconds end
    self.job.request = request
  elseif not handle[request.op] then
    self:refuse(request, "bad_request", "there is no operation " .. json.encode(request.op))
  else
    handle[request.op](self, request)
  end
end

-- After a timeout the job goes on: its action may yet land, and must not be performed again.
function Session:advance(job)
  local ok, result = coroutine.resume(job.thread)
  if not ok then error(debug.traceback(job.thread, tostring(result)), 0) end
  if coroutine.status(job.thread) == "dead" then
    self.job = nil
    self:finish(job.request, result)
  elseif job.deadline and self.clock() > job.deadline then
    job.deadline = nil
    self:refuse(job.request, "timeout", "after " .. self.settings.settle_seconds .. " s, still waiting for " .. result)
  end
end

-- If the game is not as the mod expects, the run cannot be trusted, but the game stays up for the self-test.
function Session:update()
  saving.update()
  local job = self.job
  if not job then return end
  local ok, reason = pcall(self.advance, self, job)
  if not ok then
    self.job, self.name = nil, nil
    log(reason)
    self:refuse(job.request, "internal_error", "RLBridge failed: " .. reason:match("[^\n]*"))
  end
end

return Session

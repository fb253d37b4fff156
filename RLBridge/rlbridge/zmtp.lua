-- A ZeroMQ DEALER (ZMTP 3.1, PLAIN security) over LuaSocket. No call ever waits.
local log = require("rlbridge.log")
local socket = require("socket")

local Zmtp = {}
Zmtp.__index = Zmtp

local CONNECT_SECONDS = 1 -- Under wine a refused connection never reports its failure.
local RETRY_SECONDS = 0.2
local REFUSED_RETRY_SECONDS = 2
local PING_SECONDS = 2
local MAX_FRAME_BYTES = 2 ^ 20
local MAX_UNSENT_BYTES = 2 ^ 23
local LONG, COMMAND = 2, 4
local GREETING = "\255" .. ("\0"):rep(8) .. "\127\3\1" .. "PLAIN" .. ("\0"):rep(15 + 1 + 31)

local function big_endian(number, width)
  local bytes = {}
  for index = width, 1, -1 do
    bytes[index] = number % 256
    number = math.floor(number / 256)
  end
  return string.char(unpack(bytes))
end

local function short(text)
  return string.char(#text) .. text
end

local function frame(flags, body)
  if #body < 256 then return string.char(flags) .. short(body) end
  return string.char(flags + LONG) .. big_endian(#body, 8) .. body
end

local function property(name, value)
  return short(name) .. big_endian(#value, 4) .. value
end

function Zmtp.new(settings, clock)
  local port = settings.connect:match("^tcp://127%.0%.0%.1:(%d+)$") or settings.connect:match("^tcp://localhost:(%d+)$")
  if not port then
    error("RLBRIDGE_CONNECT must be tcp://127.0.0.1:PORT or a folder, not " .. settings.connect, 0)
  end
  return setmetatable({
    settings = settings, clock = clock, port = tonumber(port), stage = "closed", retry_at = 0, heard_at = clock(),
  }, Zmtp)
end

function Zmtp:drop(reason, pause)
  if reason then log(reason) end
  self.tcp:close()
  self.stage, self.retry_at = "closed", self.clock() + (pause or RETRY_SECONDS)
end

function Zmtp:open()
  self.tcp = assert((socket.tcp4 or socket.tcp)())
  self.tcp:settimeout(0)
  self.tcp:connect("127.0.0.1", self.port)
  self.stage, self.asked_at = "connecting", self.clock()
  self.unsent, self.unread = GREETING, ""
end

function Zmtp:flush()
  if self.stage == "closed" or self.unsent == "" then return end
  local sent, reason, partly = self.tcp:send(self.unsent)
  self.unsent = self.unsent:sub((sent or partly) + 1)
  if reason and reason ~= "timeout" then
    self:drop()
  elseif #self.unsent > MAX_UNSENT_BYTES then
    self:drop("Python is not reading; reconnecting")
  end
end

function Zmtp:command(name, data)
  self.unsent = self.unsent .. frame(COMMAND, short(name) .. data)
end

function Zmtp:on_command(body)
  -- libzmq 4.3.5 writes the name of ERROR as "^RROR".
  if body:sub(1, 6) == short("ERROR") or body:sub(1, 5) == "^RROR" then
    return self:drop("Python refused the password: check RLBRIDGE_PASSWORD", REFUSED_RETRY_SECONDS)
  end
  local name = body:sub(2, 1 + (body:byte() or 0))
  if name == "WELCOME" then
    self:command("INITIATE", property("Socket-Type", "DEALER") .. property("Identity", self.settings.name))
  elseif name == "READY" then
    self.stage = "ready"
    log("connected to " .. self.settings.connect)
  elseif name == "PING" then
    self:command("PONG", body:sub(8))
  end
end

function Zmtp:read_greeting()
  local greeting = self.unread:sub(1, #GREETING)
  if greeting ~= "" and greeting:byte() ~= 255 or #greeting == #GREETING and greeting:sub(13, 18) ~= "PLAIN\0" then
    self:drop(self.settings.connect .. " is not the game port of a balatro-rl gateway", REFUSED_RETRY_SECONDS)
  elseif #greeting == #GREETING then
    self.stage, self.unread = "handshake", self.unread:sub(#GREETING + 1)
    self:command("HELLO", short(self.settings.name) .. short(self.settings.password))
  end
end

-- Returns the next whole frame's flags and body, if it has arrived.
function Zmtp:next_frame()
  local flags = self.unread:byte()
  local header = flags and (flags % 4 >= LONG and 9 or 2)
  if not flags or #self.unread < header then return end
  local size = 0
  for index = 2, header do size = size * 256 + self.unread:byte(index) end
  if size > MAX_FRAME_BYTES then return self:drop("a message of over 1 MB was refused") end
  if #self.unread < header + size then return end
  local body = self.unread:sub(header + 1, header + size)
  self.unread = self.unread:sub(header + size + 1)
  return flags, body
end

function Zmtp:read(messages)
  local data, reason, partial = self.tcp:receive(65536)
  self.unread = self.unread .. (data or partial or "")
  if self.stage == "greeting" then self:read_greeting() end
  while self.stage == "handshake" or self.stage == "ready" do
    local flags, body = self:next_frame()
    if not flags then break end
    if flags >= COMMAND then self:on_command(body) else messages[#messages + 1] = body end
    if self.stage == "ready" then self.heard_at, self.asked_at = self.clock(), nil end
  end
  if reason and reason ~= "timeout" and self.stage ~= "closed" then
    self:drop(self.stage == "ready" and "Python closed the connection; reconnecting" or nil)
  end
end

-- Silence counts from an unanswered ping, so a long frame of our own is not taken for Python's.
function Zmtp:keep_alive()
  local now, patience = self.clock(), self.settings.silence_seconds
  if self.asked_at and now - self.asked_at > patience then
    self:drop("Python has gone silent; reconnecting")
  elseif not self.asked_at and now - self.heard_at > math.min(PING_SECONDS, patience / 3) then
    self.asked_at = now
    self:command("PING", "\0\0")
  end
end

-- Moves the connection along, and returns the messages that have arrived.
function Zmtp:poll()
  local messages = {}
  if self.stage == "closed" and self.clock() >= self.retry_at then self:open() end
  if self.stage == "connecting" then
    local _, writable = socket.select(nil, { self.tcp }, 0)
    if writable and writable[1] then
      self.tcp:setoption("tcp-nodelay", true)
      self.stage = "greeting"
    elseif self.clock() - self.asked_at > CONNECT_SECONDS then
      self:drop()
    end
  end
  if self.stage == "closed" or self.stage == "connecting" then return messages end
  self:read(messages)
  if self.stage ~= "closed" then self:keep_alive() end
  self:flush()
  return messages
end

function Zmtp:is_listening()
  return self.stage == "ready"
end

-- A message sent while disconnected is lost; Python then asks again.
function Zmtp:send(text)
  if self.stage ~= "ready" then return end
  self.unsent = self.unsent .. frame(0, text)
  self:flush()
end

Zmtp.announce = Zmtp.send

return Zmtp

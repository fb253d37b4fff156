-- The file transport. Python leaves one request in NAME.request; the mod writes NAME.BOOT.NUMBER.json.
local log = require("rlbridge.log")

local Files = {}
Files.__index = Files

local MAX_BYTES = 2 ^ 20

function Files.new(settings, clock, boot)
  local stem = settings.connect .. "/" .. settings.name
  return setmetatable({ stem = stem, clock = clock, boot = boot, written = 0, heard_at = clock() }, Files)
end

function Files:poll()
  -- Renaming first claims the request, so a newer one that lands meanwhile is not deleted unread.
  local claimed = self.stem .. ".claimed"
  if not self.tidied then
    os.remove(claimed)
    self.tidied = true
  end
  if not os.rename(self.stem .. ".request", claimed) then return {} end
  local file = io.open(claimed, "rb")
  local text = file and (file:read(MAX_BYTES) or "")
  if file then file:close() end
  self.tidied = os.remove(claimed)
  self.heard_at = self.clock()
  return { text }
end

-- Returns the path written. Every name is new, because Windows will not rename onto a file.
function Files:send(text)
  self.written = self.written + 1
  local draft = self.stem .. ".draft"
  local path = string.format("%s.%s.%09d.json", self.stem, self.boot, self.written)
  local file, reason = io.open(draft, "wb")
  if file then
    local wrote, closed = file:write(text), file:close()
    if wrote and closed and os.rename(draft, path) then return path end
  end
  log("cannot write a message: " .. (reason or draft))
end

-- False until Python has taken the last announcement, so that the folder never fills up.
function Files:is_listening()
  local unread = self.announced and io.open(self.announced, "rb")
  if unread then unread:close() elseif self.announced then self.heard_at = self.clock() end
  return not unread
end

function Files:announce(text)
  self.announced = self:send(text)
end

return Files

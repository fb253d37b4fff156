-- Settings come from RLBRIDGE_* variables, or else from the file that `balatro-rl game install` writes.
local json = require("rlbridge.json")

local settings = {}

local DEFAULTS = {
  connect = "", -- tcp://127.0.0.1:PORT, or a folder for the file transport
  password = "",
  name = "game",
  record = "", -- a folder for run files
  fast = false,
  draw = true,
  throwaway = false, -- the launcher made this profile, so the mod may change it
  settle_seconds = 300, -- at normal speed, a big hand takes minutes to score
  silence_seconds = 15,
  orphan_seconds = 300,
}

local function saved_settings()
  local path = require("lovely").mod_dir .. "/rlbridge.settings"
  local file = io.open(path, "rb")
  if not file then return {} end
  local saved, reason = json.decode(file:read("*a") or "")
  file:close()
  if not json.is_object(saved) or saved.v ~= 1 then
    error(path .. " cannot be read (" .. (reason or "unknown version") .. "): run `balatro-rl game install`", 0)
  end
  return saved
end

local SWITCHES = { ["1"] = true, ["true"] = true, ["0"] = false, ["false"] = false }

local function from_text(text, kind)
  if kind == "number" then return tonumber(text) end
  if kind == "boolean" then return SWITCHES[text:lower()] end
  return text
end

-- Raises an error that names the setting at fault.
function settings.read()
  local saved, result = saved_settings(), {}
  for key, default in pairs(DEFAULTS) do
    local variable = "RLBRIDGE_" .. key:upper()
    local text, value = os.getenv(variable), saved[key]
    if text and text ~= "" then
      value = from_text(text, type(default))
    elseif value == nil then
      value = default
    end
    if type(value) ~= type(default) then error(variable .. " must be a " .. type(default), 0) end
    result[key] = value
  end
  if not result.name:match("^[%w_-]+$") or #result.name > 64 then
    error("RLBRIDGE_NAME must be up to 64 letters, digits, '-' and '_'", 0)
  end
  if #result.password > 255 then error("RLBRIDGE_PASSWORD must be at most 255 bytes", 0) end
  return result
end

return settings

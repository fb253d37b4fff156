-- JSON that keeps all 17 digits of a number, and spells infinities and NaN as strings.
local json = {}

local ARRAY, OBJECT = {}, {}
local MAX_DEPTH = 32

json.null = setmetatable({}, { __tostring = function() return "null" end })

-- An empty table is written as an array unless it went through json.object.
function json.object(fields)
  return setmetatable(fields or {}, OBJECT)
end

function json.is_object(value)
  return getmetatable(value) == OBJECT
end

function json.is_array(value)
  return getmetatable(value) == ARRAY
end

local function escape(character)
  return string.format("\\u%04x", character:byte())
end

local function encode_number(number)
  if number ~= number then return '"nan"' end
  if number == math.huge then return '"inf"' end
  if number == -math.huge then return '"-inf"' end
  if number == 0 then return "0" end
  return string.format("%.17g", number)
end

-- Keys are sorted, so equal values give equal text.
function json.encode(value)
  local kind = type(value)
  if value == nil or value == json.null then return "null" end
  if kind == "boolean" then return tostring(value) end
  if kind == "number" then return encode_number(value) end
  if kind == "string" then return '"' .. value:gsub('[%z\1-\31"\\]', escape) .. '"' end
  if kind ~= "table" then error("a " .. kind .. " cannot be written as JSON") end
  local parts = {}
  if not json.is_object(value) and (value[1] ~= nil or next(value) == nil) then
    for index, item in ipairs(value) do parts[index] = json.encode(item) end
    return "[" .. table.concat(parts, ",") .. "]"
  end
  for key in pairs(value) do parts[#parts + 1] = key end
  table.sort(parts)
  for index, key in ipairs(parts) do
    parts[index] = json.encode(tostring(key)) .. ":" .. json.encode(value[key])
  end
  return "{" .. table.concat(parts, ",") .. "}"
end

local function fail(text, at, expected)
  if at > #text then error("the text ends early, at byte " .. #text, 0) end
  error("expected " .. expected .. " at byte " .. at, 0)
end

local function skip_space(text, at)
  return text:find("[^ \t\r\n]", at) or #text + 1
end

local function utf8(code)
  if code < 0x80 then return string.char(code) end
  local tail, room, lead = "", 0x40, 0x80
  repeat
    tail = string.char(0x80 + code % 0x40) .. tail
    code, room = math.floor(code / 0x40), room / 2
    lead = lead + room * 2
  until code < room
  return string.char(lead + code) .. tail
end

local ESCAPES = { b = "\b", f = "\f", n = "\n", r = "\r", t = "\t", ['"'] = '"', ["\\"] = "\\", ["/"] = "/" }

local function read_escape(text, at)
  local simple = ESCAPES[text:sub(at, at)]
  if simple then return simple, at + 1 end
  local high, low = text:match("^u([dD][89abAB]%x%x)\\u([dD][c-fC-F]%x%x)", at)
  if high then
    return utf8(0x10000 + (tonumber(high, 16) - 0xD800) * 0x400 + tonumber(low, 16) - 0xDC00), at + 11
  end
  local digits = text:match("^u(%x%x%x%x)", at) or fail(text, at, "an escape")
  return utf8(tonumber(digits, 16)), at + 5
end

local function read_string(text, at)
  if text:sub(at, at) ~= '"' then fail(text, at, "a string") end
  local parts = {}
  at = at + 1
  while true do
    local stop = text:find('["\\]', at) or fail(text, #text + 1)
    parts[#parts + 1] = text:sub(at, stop - 1)
    if text:sub(stop, stop) == '"' then return table.concat(parts), stop + 1 end
    parts[#parts + 1], at = read_escape(text, stop + 1)
  end
end

local read_value

local function read_members(text, at, depth, result, closer)
  if depth > MAX_DEPTH then fail(text, at, "less nesting") end
  at = skip_space(text, at + 1)
  if text:sub(at, at) == closer then return result, at + 1 end
  while true do
    local key, value
    if closer == "}" then
      key, at = read_string(text, skip_space(text, at))
      at = skip_space(text, at)
      if text:sub(at, at) ~= ":" then fail(text, at, "':'") end
      at = at + 1
    end
    value, at = read_value(text, at, depth + 1)
    if not key then
      result[#result + 1] = value
    elseif value ~= json.null then
      result[key] = value
    end
    at = skip_space(text, at)
    local mark = text:sub(at, at)
    if mark == closer then return result, at + 1 end
    if mark ~= "," then fail(text, at, "',' or '" .. closer .. "'") end
    at = at + 1
  end
end

local WORDS = { ["true"] = true, ["false"] = false, null = json.null }

function read_value(text, at, depth)
  at = skip_space(text, at)
  local first = text:sub(at, at)
  if first == "{" then return read_members(text, at, depth, json.object(), "}") end
  if first == "[" then return read_members(text, at, depth, setmetatable({}, ARRAY), "]") end
  if first == '"' then return read_string(text, at) end
  local word = text:match("^[%w.+-]+", at) or fail(text, at, "a value")
  local value = WORDS[word]
  if value == nil then
    value = word:match("^-?%d[%d.eE+-]*$") and tonumber(word) or fail(text, at, "a value")
  end
  return value, at + #word
end

-- Returns the value, or nil and the reason. Null members of an object are left out.
function json.decode(text)
  local ok, value, at = pcall(read_value, text, 1, 1)
  if not ok then return nil, value end
  if skip_space(text, at) <= #text then return nil, "unexpected text at byte " .. at end
  return value
end

return json

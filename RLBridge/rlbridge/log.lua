-- Lovely copies printed lines to Mods/lovely/log. A line is not repeated, since most come from retries.
local last

return function(text)
  if text ~= last then
    print("[RLBridge] " .. text)
    io.stdout:flush()
  end
  last = text
end

-- A stand-in for Balatro. Its rules are the test's dealer, which it asks over a socket.
local socket = require("socket")
local dealer = assert(socket.connect("127.0.0.1", tonumber(os.getenv("STANDIN_DEALER"))))
dealer:setoption("tcp-nodelay", true)

local function ask(question)
  dealer:send(question .. "\n")
  local answer = dealer:receive("*l")
  if not answer then os.exit(0) end
  return assert(loadstring("return " .. answer))()
end

require("world")(ask)

function love.update(dt)
  G:update(dt)
  -- This also keeps to the frame cap. The end of the test closes the socket, and no stand-in outlives it.
  if socket.select({ dealer }, nil, G.FPS_CAP and 1 / G.FPS_CAP or 0)[1] then os.exit(0) end
end

-- Like the real crash screen, this keeps the process alive.
function love.errhand(reason)
  print("crash screen: " .. debug.traceback(tostring(reason)))
  io.stdout:flush()
  dealer:receive("*l")
  os.exit(1)
end

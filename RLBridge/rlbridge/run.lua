-- What the game itself does not keep about a run: its goal, whether that is reached, and the last hand's score.
local game = require("rlbridge.game")
local view = require("rlbridge.view")

local Run = {}
Run.__index = Run

function Run.new(config)
  return setmetatable({ config = config, state = G.GAME, won = false }, Run)
end

function Run:is_current()
  return game.in_run() and G.GAME == self.state
end

function Run:abandon()
  self.abandoned = true
end

function Run:is_over()
  return self.abandoned or game.phase() == "game_over" or self.won and not self.config.endless
end

-- Call just before an action, and call the result once the action has settled.
function Run:expect(action)
  local chips_before = G.GAME.chips
  return function()
    if action.type == "play" then
      self.last_hand = { type = G.GAME.last_hand_played, score = G.GAME.chips - chips_before }
    end
    -- The ante rises only when its boss is beaten. G.GAME.won is also raised by losing to the last boss.
    local past_goal = G.GAME.round_resets.ante > (self.config.ante_end or G.GAME.win_ante)
    self.won = self.won or past_goal and game.phase() ~= "game_over"
  end
end

-- `hand` may give the hand's cards in another order.
function Run:view(reveal, hand)
  local result = view.export(reveal, hand)
  result.last_hand, result.won = self.last_hand, self.won
  if self:is_over() then result.phase = "game_over" end
  return result
end

return Run

-- A run as the engine sees it: the game's state, and the few things that the game itself does not keep.
local game = require("rlbridge.game")
local view = require("rlbridge.view")

local Run = {}
Run.__index = Run

-- What a run file holds: the fields and card attributes that a player can check on each screen.
local OWNED = [[ phase won ante round money jokers consumables tags owned_vouchers joker_slots consumable_slots
  hand_levels hand_plays last_hand draw_pile ]]
local RECORDED = {
  blind_select = OWNED .. "boss skip_tags",
  selecting_hand = OWNED .. "boss chips target hands_left discards_left hand forced_card",
  round_eval = OWNED .. "chips",
  shop = OWNED .. "reroll_cost shop vouchers packs",
  pack = OWNED .. "pack_cards hand",
  game_over = "phase won round chips last_hand",
}
Run.CARD_FIELDS = {
  hand = { "enhancement", "edition", "seal", "debuff", "face_down" },
  draw_pile = { "enhancement", "edition", "seal" },
  jokers = { "edition", "sell", "debuff", "eternal", "perishable", "rental" },
  consumables = { "edition", "sell" },
  shop = { "enhancement", "edition", "seal", "cost", "eternal", "perishable", "rental" },
  vouchers = { "cost" },
  packs = { "cost" },
  pack_cards = { "enhancement", "edition", "seal", "eternal", "perishable", "rental" },
}

function Run.new(config)
  local locked = game.locked_keys()
  local settings = {
    ante_start = 1, ante_end = config.ante_end or 8, endless = config.endless or false,
    hand_order = game.hand_order(), profile = locked[1] and locked or "all_unlocked",
  }
  return setmetatable({ config = config, settings = settings, state = G.GAME, won = false }, Run)
end

function Run:is_current()
  return game.in_run() and G.GAME == self.state
end

function Run:abandon()
  self.abandoned, self.won = true, false
end

function Run:is_over()
  return self.abandoned or game.phase() == "game_over" or self.won and not self.settings.endless
end

-- Call just before an action, and call the result once the action has settled.
function Run:expect(action)
  local chips, ante, first = G.GAME.chips, G.GAME.round_resets.ante, G.GAME.current_round.hands_played == 0
  self.target = G.GAME.blind.chips > 0 and G.GAME.blind.chips or self.target -- A beaten blind forgets it.
  return function()
    if action.type == "play" then
      self.last_hand = { type = G.GAME.last_hand_played, score = G.GAME.chips - chips }
      if first then self.first_hand = self.last_hand.type end
    end
    -- The ante rises only when its boss is beaten. G.GAME.won is also raised by losing to the last boss.
    local beat_boss = game.phase() == "round_eval" and G.GAME.round_resets.ante > ante
    self.won = self.won or beat_boss and ante == self.settings.ante_end
    self.voucher_seen = game.phase() == "shop" or self.voucher_seen and not beat_boss
  end
end

-- `hand` may give the hand's cards in another order.
function Run:view(reveal, hand)
  local result = view.export(reveal, hand)
  for name, value in pairs(self.settings) do result[name] = value end
  result.last_hand, result.won, result.hand_sort = self.last_hand, self.won, game.hand_sort()
  result.ante_voucher = self.voucher_seen and view.ante_voucher() or nil
  if result.target == 0 then result.target = self.target end
  local first = game.position(result.round_hands, self.first_hand) -- The Mouth allows only this one.
  if first then table.insert(result.round_hands, 1, table.remove(result.round_hands, first + 1)) end
  if self:is_over() then result.phase = "game_over" end
  return result
end

-- The revealed state, as a step of a run file has it.
function Run:record(hand)
  local whole, result = self:view(true, hand), {}
  for field in RECORDED[whole.phase]:gmatch("%S+") do result[field] = whole[field] end
  return result
end

return Run

-- Reads the game's state into the project's vocabulary. It reads raw fields only: building a tooltip leaks objects.
local game = require("rlbridge.game")
local json = require("rlbridge.json")

local view = {}

local function describe(card, list)
  local key = card.config.center_key
  local result = { key = key:gsub("^(p_.*)_%d+$", "%1"), edition = game.edition(card), debuff = card.debuff or nil }
  if card.ability.set == "Default" or card.ability.set == "Enhanced" then
    result.key, result.seal = card.config.card_key, card.seal
    result.enhancement = key ~= "c_base" and key or nil
  end
  if list == "jokers" or list == "consumables" then result.sell = card.sell_cost end
  if list == "shop" or list == "vouchers" or list == "packs" then result.cost = card.cost end
  if list == "hand" or list == "jokers" then result.face_down = card.facing == "back" or nil end
  return result
end

function view.export(reveal, hand)
  local G, state = G, G.GAME
  local round, resets = state.current_round, state.round_resets
  local result = {
    phase = game.phase(), ante = resets.ante, round = state.round, money = state.dollars, chips = state.chips,
    target = state.blind.chips, hands_left = round.hands_left, discards_left = round.discards_left,
    reroll_cost = round.reroll_cost, joker_slots = G.jokers.config.card_limit,
    consumable_slots = G.consumeables.config.card_limit, boss = resets.blind_choices.Boss,
    skip_tags = { resets.blind_tags.Small, resets.blind_tags.Big }, tags = {}, owned_vouchers = {},
    hand_levels = json.object(), hand_plays = json.object(),
  }
  for list in pairs(game.AREAS) do
    result[list] = {}
    for index, card in ipairs(list == "hand" and hand or game.cards(list)) do
      local shown = describe(card, list)
      result[list][index] = shown.face_down and not reveal and { face_down = true } or shown
      if list == "hand" and card.ability.forced_selection then result.forced_card = index - 1 end
    end
  end
  result.draw_pile_count, result.consumable_count = #result.draw_pile, #result.consumables
  if not reveal then result.draw_pile = nil end
  for index, tag in ipairs(state.tags) do result.tags[index] = tag.key end
  for key in pairs(state.used_vouchers) do table.insert(result.owned_vouchers, key) end
  table.sort(result.owned_vouchers)
  for name, level in pairs(state.hands) do
    result.hand_levels[name], result.hand_plays[name] = level.level, level.played
  end
  return result
end

return view

-- Reads the game's state into the fields of the engine's `view()`.
local cards = require("rlbridge.cards")
local game = require("rlbridge.game")
local json = require("rlbridge.json")

local view = {}

local function sorted_keys(set, wanted)
  local keys = {}
  for key, value in pairs(set or {}) do
    if value and (not wanted or wanted(value)) then keys[#keys + 1] = key end
  end
  table.sort(keys)
  return keys
end

local function matching(items, wanted)
  local results = {}
  for _, item in ipairs(items) do
    if wanted(item) then results[#results + 1] = item end
  end
  return results
end

local function add_cards(result, reveal, hand)
  local pile, jokers = game.cards("draw_pile"), game.cards("jokers")
  result.hand, result.jokers = cards.row(hand, cards.in_hand, reveal), cards.row(jokers, cards.owned, reveal)
  result.consumables = cards.list(game.cards("consumables"), cards.owned, reveal)
  result.pack_cards = cards.list(game.cards("pack_cards"), cards.describe, reveal)
  for _, list in pairs(game.BUY_AREAS) do result[list] = cards.list(game.cards(list), cards.on_sale, reveal) end
  result.draw_pile = reveal and cards.list(pile, cards.describe, true) or nil
  result.draw_pile_count, result.consumable_count = #pile, #result.consumables

  local unseen, in_play = matching(hand, cards.is_face_down), {}
  for _, card in ipairs(pile) do unseen[#unseen + 1], in_play[card] = card, true end
  for index, card in ipairs(hand) do
    in_play[card] = true
    if card.ability.forced_selection then result.forced_card = index - 1 end
  end
  result.unseen = cards.heap(unseen, cards.describe)
  result.discard_pile = cards.heap(matching(G.playing_cards, function(c) return not in_play[c] end), cards.describe)
  local flipped = matching(jokers, cards.is_face_down)
  result.unseen_jokers = flipped[1] and cards.heap(flipped, cards.owned) or nil
end

-- In the shop, `blind_on_deck` still names the blind just beaten.
local function coming_blind()
  for _, blind in ipairs({ "Small", "Big" }) do
    local state = G.GAME.round_resets.blind_states[blind]
    if state ~= "Defeated" and state ~= "Skipped" then return blind end
  end
  return "Boss"
end

local function add_ante(result, in_round)
  local resets, choices = G.GAME.round_resets, G.GAME.orbital_choices or {}
  result.ante, result.boss, result.boss_rerolled = resets.ante, resets.blind_choices.Boss, resets.boss_rerolled or false
  result.blind = in_round and G.GAME.blind_on_deck or coming_blind()
  result.skip_tags, result.orbital_hands = {}, {}
  for index, blind in ipairs({ "Small", "Big" }) do
    local tag = resets.blind_tags[blind]
    result.skip_tags[index] = tag
    result.orbital_hands[index] = tag == "tag_orbital" and (choices[resets.ante] or {})[blind] or json.null
  end
  local size = G.P_BLINDS[resets.blind_choices[result.blind]].mult * G.GAME.starting_params.ante_scaling
  result.target = in_round and G.GAME.blind.chips or get_blind_amount(resets.ante) * size
end

-- The game leaves a round's counts in place until the next one begins.
local function add_round(result, in_round)
  local round, blind = G.GAME.current_round, G.GAME.blind
  local facing_boss = result.blind == "Boss" and in_round
  local boss_acts = facing_boss and result.phase ~= "round_eval" and not blind.disabled
  result.chips, result.hands_left, result.discards_left = G.GAME.chips, round.hands_left, round.discards_left
  result.hands_used = in_round and round.hands_played or 0
  result.discards_used = in_round and round.discards_used or 0
  result.round_hands = in_round and sorted_keys(G.GAME.hands, function(h) return h.played_this_round > 0 end) or {}
  result.payout = result.phase == "round_eval" and round.dollars or 0
  result.boss_disabled = facing_boss and result.phase == "selecting_hand" and blind.disabled or false
  result.boss_took = facing_boss and (blind.discards_sub or blind.hands_sub) or 0
  result.round_hand_size = (G.GAME.round_resets.temp_handsize or 0)
    - (boss_acts and result.boss == "bl_manacle" and 1 or 0)
end

local PACK_KINDS = {
  TAROT_PACK = "arcana", PLANET_PACK = "celestial", SPECTRAL_PACK = "spectral", STANDARD_PACK = "standard",
  BUFFOON_PACK = "buffoon",
}

-- The plain game does not keep the opened pack, but its kind, size and number of picks give it away.
local function pack_key()
  local kind = PACK_KINDS[game.state_name()]
  if not kind then return game.item_key(SMODS.OPENED_BOOSTER) end
  local picks = G.GAME.pack_choices + G.GAME.pack_size - #game.cards("pack_cards")
  return ("p_%s_%s"):format(kind, picks > 1 and "mega" or G.GAME.pack_size > 3 and "jumbo" or "normal")
end

local function add_shop(result)
  local round, in_shop = G.GAME.current_round, game.area("shop") ~= nil
  result.reroll_cost, result.free_rerolls = round.reroll_cost, round.free_rerolls
  result.rerolls_paid = round.reroll_cost_increase
  result.rerolls_from_zero = in_shop and G.GAME.round_resets.temp_reroll_cost == 0
  result.shop_seen = G.GAME.first_shop_buffoon or false
  if result.phase == "pack" then
    result.pack, result.picks_left = pack_key(), G.GAME.pack_choices
    result.after_pack = in_shop and "shop" or "blind_select"
  end
end

-- Steamodded nests these counts by kind of blind.
local function list_bosses(counts, keys)
  for key, count in pairs(counts) do
    if type(count) == "table" then
      list_bosses(count, keys)
    elseif G.P_BLINDS[key] and G.P_BLINDS[key].boss then
      for _ = 1, count do keys[#keys + 1] = key end
    end
  end
  table.sort(keys)
  return keys
end

local function add_history(result)
  local run = G.GAME
  result.hand_levels, result.hand_plays, result.tags = {}, {}, {}
  for name, hand in pairs(run.hands) do result.hand_levels[name], result.hand_plays[name] = hand.level, hand.played end
  for index, tag in ipairs(run.tags) do result.tags[index] = tag.key end
  result.owned_vouchers, result.bosses_drawn = sorted_keys(run.used_vouchers), list_bosses(run.bosses_used, {})
  result.ox_hand, result.skips = run.current_round.most_played_poker_hand, run.skips
  result.unused_discards, result.starting_deck_size = run.unused_discards, run.starting_deck_size
  result.tarots_used = run.consumeable_usage_total and run.consumeable_usage_total.tarot or 0
  result.planets_used = sorted_keys(run.consumeable_usage, function(usage) return usage.set == "Planet" end)
  result.last_consumable = run.last_tarot_planet or json.null
  result.ectoplasms_used = (run.ecto_minus or 1) - 1
  result.gros_michel_extinct = run.pool_flags.gros_michel_extinct or false
end

-- The game draws it before any shop shows it, so `Run` decides when a view may hold it.
function view.ante_voucher()
  local voucher = G.GAME.current_round.voucher
  if type(voucher) == "table" then voucher = voucher.spawn[voucher[1] or ""] and voucher[1] end -- Steamodded
  return voucher or json.null
end

-- `hand` may give the hand's cards in another order.
function view.export(reveal, hand)
  local run, phase = G.GAME, game.phase()
  local in_round = phase == "selecting_hand" or phase == "round_eval" or phase == "game_over"
  local result = {
    phase = phase, deck = run.selected_back.effect.center.key, stake = run.stake, round = run.round,
    money = run.dollars, hands_per_round = run.round_resets.hands, discards_per_round = run.round_resets.discards,
    hand_size = G.hand.config.card_limit, joker_slots = G.jokers.config.card_limit,
    consumable_slots = G.consumeables.config.card_limit,
  }
  add_cards(result, reveal, hand or game.cards("hand"))
  add_ante(result, in_round)
  add_round(result, in_round)
  add_shop(result)
  add_history(result)
  return result
end

return view

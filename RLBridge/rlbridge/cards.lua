-- Describes cards. It reads raw fields only: building a tooltip leaks objects in the game.
local game = require("rlbridge.game")
local json = require("rlbridge.json")

local cards = {}

-- Where each joker keeps its counters, as paths below `ability`.
local COUNTERS = {
  j_caino = { xmult = "caino_xmult" },
  j_yorick = { xmult = "x_mult", remaining = "yorick_discards" },
  j_invisible = { rounds = "invis_rounds" },
  j_rocket = { dollars = "extra.dollars" },
  j_selzer = { hands = "extra" },
  j_turtle_bean = { hand_size = "extra.h_size" },
}
for key in ("runner square wee castle ice_cream"):gmatch("%S+") do
  COUNTERS["j_" .. key] = { chips = "extra.chips" }
end
for key in ("trousers ride_the_bus green_joker ceremonial red_card flash popcorn"):gmatch("%S+") do
  COUNTERS["j_" .. key] = { mult = "mult" }
end
local MULTIPLIERS = "obelisk vampire lucky_cat hit_the_road madness constellation campfire hologram glass ramen"
for key in MULTIPLIERS:gmatch("%S+") do
  COUNTERS["j_" .. key] = { xmult = "x_mult" }
end
cards.COUNTERS = COUNTERS

local function rank_letter(rank)
  return rank == "10" and "T" or rank:sub(1, 1)
end

local TARGETS = {
  j_todo_list = function(_, ability) return ability.to_do_poker_hand end,
  j_mail = function(round) return rank_letter(round.mail_card.rank) end,
  j_ancient = function(round) return round.ancient_card.suit end,
  j_castle = function(round) return round.castle_card.suit end,
  j_idol = function(round) return round.idol_card.suit:sub(1, 1) .. "_" .. rank_letter(round.idol_card.rank) end,
}

local function counters_of(key, ability)
  if key == "j_loyalty_card" then
    -- Its own `loyalty_remaining` is brought up to date only during a hand.
    return { remaining = 5 - (G.GAME.hands_played - ability.hands_played_at_create) % 6 }
  end
  if not COUNTERS[key] then return nil end
  local counters = json.object()
  for name, path in pairs(COUNTERS[key]) do counters[name] = game.look_up(ability, path) end
  return counters
end

local function describe_joker(card, result)
  local ability = card.ability
  result.eternal, result.rental = ability.eternal or nil, ability.rental or nil
  result.perishable = ability.perishable and ability.perish_tally or nil
  result.debuff = card.debuff or nil
  result.counters = counters_of(result.key, ability)
  result.target = TARGETS[result.key] and TARGETS[result.key](G.GAME.current_round, ability)
end

local function describe_playing_card(card, result, reveal)
  result.enhancement = result.key ~= "c_base" and result.key or nil
  result.key = (reveal or result.enhancement ~= "m_stone") and card.config.card_key or json.null
  result.seal, result.played_this_ante = card.seal, card.ability.played_this_ante or nil
  result.bonus_chips = (card.ability.perma_bonus or 0) > 0 and card.ability.perma_bonus or nil
end

-- The card as it is, wherever it lies. Only `reveal` shows the face under a Stone.
function cards.describe(card, reveal)
  local result = { key = game.item_key(card), edition = game.edition(card) }
  if card.ability.set == "Default" or card.ability.set == "Enhanced" then
    describe_playing_card(card, result, reveal)
  elseif card.ability.set == "Joker" then
    describe_joker(card, result)
  end
  return result
end

function cards.owned(card, reveal)
  local result = cards.describe(card, reveal)
  result.sell = card.sell_cost
  return result
end

function cards.in_hand(card, reveal)
  local result = cards.describe(card, reveal)
  result.debuff = card.debuff or nil
  return result
end

function cards.on_sale(card, reveal)
  local result = cards.describe(card, reveal)
  result.cost, result.free = card.cost, card.ability.couponed or nil
  return result
end

function cards.is_face_down(card)
  return card.facing == "back"
end

function cards.list(items, describe, reveal)
  local results = {}
  for index, card in ipairs(items) do results[index] = describe(card, reveal) end
  return results
end

-- A row in which cards can lie face down. Their identities stay readable in the game, so they are masked here.
function cards.row(items, describe, reveal)
  local results = {}
  for index, card in ipairs(items) do
    results[index] = (reveal or not cards.is_face_down(card)) and describe(card, reveal) or {}
    results[index].face_down = cards.is_face_down(card) or nil
  end
  return results
end

local ORDER = "SHCDAKQJT98765432"

-- Sorted by looks alone, so that the order says nothing of where each card lies.
function cards.heap(items, describe)
  local results, looks = cards.list(items, describe, false), {}
  for _, card in ipairs(results) do
    local suit, rank = tostring(card.key):match("^(%u)_(%w)$")
    local face = suit and string.char(ORDER:find(suit, 1, true) or 99, ORDER:find(rank, 1, true) or 99) or "~"
    looks[card] = face .. json.encode(card)
  end
  table.sort(results, function(a, b) return looks[a] < looks[b] end)
  return results
end

return cards

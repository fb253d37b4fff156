-- Performs actions. The game checks legality in its buttons, not its callbacks, so every check is made here first.
local game = require("rlbridge.game")
local json = require("rlbridge.json")

local actions = {}

local BOSS_REROLL_COST = 10
local Refusal = {}

local function need(condition, reason)
  if not condition then error(setmetatable({ reason = reason }, Refusal)) end
  return condition
end

local function need_money(cost)
  need(cost <= 0 or cost <= G.GAME.dollars - G.GAME.bankrupt_at, "it costs $" .. cost .. ", which is too much")
end

local function button_of(card, id)
  return { config = { ref_table = card, id = id } }
end

local function card_at(list, index)
  return need(type(index) == "number" and game.cards(list)[index + 1], list .. " has no card " .. json.encode(index))
end

local function cards_at(list, indices)
  need(indices == nil or json.is_array(indices), "positions must be a list")
  local cards = {}
  for _, index in ipairs(indices or {}) do
    local card = card_at(list, index)
    need(not game.position(cards, card), "position " .. index .. " is named twice")
    cards[#cards + 1] = card
  end
  return cards
end

local function list_named(areas, area)
  return need(areas[area], "there is no area " .. json.encode(area) .. " for this action")
end

local function need_forced_card(cards)
  for index, card in ipairs(game.cards("hand")) do
    need(not card.ability.forced_selection or game.position(cards, card), "the boss forces card " .. index - 1)
  end
end

local function select_for_hand(indices)
  local cards, limit = cards_at("hand", indices), G.hand.config.highlighted_limit
  need(#cards >= 1 and #cards <= limit, "choose 1 to " .. limit .. " cards")
  need_forced_card(cards)
  G.hand:unhighlight_all()
  for _, card in ipairs(cards) do
    if not card.highlighted then card:click() end
  end
  need(#G.hand.highlighted == #cards, "the game would not select those cards")
end

-- The game's own test of a consumable looks at the highlighted cards. One that takes none ignores `indices`.
local function aim(card, indices)
  local targets, key = {}, card.config.center_key
  if game.takes_targets(card) then
    targets = cards_at("hand", indices)
    local least, most = card.ability.consumeable.min_highlighted or 1, card.ability.consumeable.max_highlighted or 1
    need(#targets >= least and #targets <= most, ("%s takes %d to %d cards"):format(key, least, most))
    need_forced_card(targets)
  end
  G.hand:unhighlight_all()
  for _, target in ipairs(targets) do
    if not target.highlighted then G.hand:add_to_highlighted(target, true) end
  end
  need(card:can_use_consumeable(), key .. " cannot be used now")
end

local function use(card, indices)
  aim(card, indices)
  need(not card:check_use(), "there is no room for what " .. card.config.center_key .. " makes")
  G.FUNCS.use_card(button_of(card))
end

local perform = {}

function perform.select_blind()
  G.FUNCS.select_blind(game.blind_element("select_blind_button"))
end

function perform.skip_blind()
  need(G.GAME.blind_on_deck ~= "Boss", "a boss cannot be skipped")
  G.FUNCS.skip_blind(need(game.blind_element("tag_" .. G.GAME.blind_on_deck), "there is no Skip button").children[2])
end

function perform.reroll_boss()
  local owned = G.GAME.used_vouchers
  need(owned.v_retcon or owned.v_directors_cut, "it needs Director's Cut or Retcon")
  need(owned.v_retcon or not G.GAME.round_resets.boss_rerolled, "this ante's boss has been rerolled")
  need_money(BOSS_REROLL_COST)
  G.FUNCS.reroll_boss(nil)
end

function perform.play(action)
  need(G.GAME.current_round.hands_left > 0, "no hands are left")
  select_for_hand(action.cards)
  G.FUNCS.play_cards_from_highlighted(G.buttons:get_UIE_by_ID("play_button"))
end

function perform.discard(action)
  need(G.GAME.current_round.discards_left > 0, "no discards are left")
  select_for_hand(action.cards)
  G.FUNCS.discard_cards_from_highlighted(G.buttons:get_UIE_by_ID("discard_button"))
end

function perform.cash_out()
  G.FUNCS.cash_out({ config = {} })
end

function perform.buy(action)
  local card = card_at(list_named(game.BUY_AREAS, action.area), action.index)
  need(action.use == nil or type(action.use) == "boolean", "`use` must be true or false")
  need_money(card.cost)
  if action.use then
    need(card.ability.consumeable, "only a consumable can be bought and used")
    aim(card, nil)
    G.FUNCS.buy_from_shop(button_of(card, "buy_and_use"))
  elseif action.area == "shop" then
    need(game.has_room(card), "there is no room for " .. card.config.center_key)
    G.FUNCS.buy_from_shop(button_of(card))
  else
    G.FUNCS.use_card(card.children.buy_button.definition)
  end
end

function perform.sell(action)
  local card = card_at(list_named(game.SELL_AREAS, action.area), action.index)
  need(not card.ability.eternal, "an Eternal joker cannot be sold")
  G.FUNCS.sell_card(button_of(card))
end

function perform.reroll()
  need_money(G.GAME.current_round.reroll_cost)
  G.FUNCS.reroll_shop(nil)
end

function perform.use(action)
  use(card_at("consumables", action.index), action.cards)
end

function perform.pick(action)
  local card = card_at("pack_cards", action.index)
  if card.ability.consumeable then return use(card, action.cards) end
  need(#cards_at("hand", action.cards) == 0, card.config.center_key .. " takes no cards")
  need(game.has_room(card), "there is no room for " .. card.config.center_key)
  G.FUNCS.use_card(button_of(card))
end

function perform.skip_pack()
  G.FUNCS.skip_booster({})
end

function perform.move(action)
  local list = list_named(game.MOVE_AREAS, action.area)
  local area, cards = game.area(list), cards_at(list, action.order)
  need(#cards > 0 and #cards == #area.cards, "`order` must name every position once")
  for index, card in ipairs(cards) do area.cards[index] = card end
  area:set_ranks()
  area:align_cards() -- An area sorts itself by its cards' places on screen.
end

function perform.sort(action)
  need(action.by == "rank" or action.by == "suit", "`by` is rank or suit, not " .. json.encode(action.by))
  need(#game.cards("hand") > 0, "no cards are held")
  actions.sort_hand_by(action.by)
  G.hand:sort()
  G.hand:set_ranks()
  G.hand:align_cards()
end

function perform.next_round()
  G.FUNCS.toggle_shop({})
end

-- Actions that are missing here are allowed in any phase.
local PHASE_OF = {
  select_blind = "blind_select", skip_blind = "blind_select", reroll_boss = "blind_select",
  play = "selecting_hand", discard = "selecting_hand",
  cash_out = "round_eval",
  buy = "shop", reroll = "shop", next_round = "shop",
  pick = "pack", skip_pack = "pack",
}

local function attempt(action)
  local handler = need(perform[action.type], "there is no action " .. json.encode(action.type))
  local phase = game.phase()
  need(phase ~= "game_over", "the run is over")
  need((PHASE_OF[action.type] or phase) == phase, action.type .. " is not allowed in the phase " .. phase)
  handler(action)
end

-- Starts the action in a settled game and returns nil, or changes nothing and returns why not.
function actions.start(action)
  local ok, failure = xpcall(function() attempt(action) end, function(raised)
    return getmetatable(raised) == Refusal and raised or debug.traceback(tostring(raised), 2)
  end)
  if ok then return nil end
  if getmetatable(failure) ~= Refusal then error(failure, 0) end
  G.hand:unhighlight_all()
  return failure.reason
end

-- Why a run cannot start with these settings, if it cannot. The game's own seeds repeat when nobody moves the mouse.
function actions.run_refusal(config)
  if not json.is_object(config) then return "`config` must be an object" end
  if type(config.seed) ~= "string" or not config.seed:match("^%w+$") or #config.seed > 8 then
    return "a seed is 1 to 8 letters and digits, not " .. json.encode(config.seed)
  end
  local deck = G.P_CENTERS[config.deck or "b_red"]
  if not deck or deck.set ~= "Back" then return "there is no deck " .. json.encode(config.deck) end
  local stake = config.stake or 1
  if type(stake) ~= "number" or stake % 1 ~= 0 or stake < 1 or stake > 8 then
    return "a stake is 1 to 8, not " .. json.encode(stake)
  end
  if (config.ante_start or 1) ~= 1 then return "the real game starts at ante 1" end
  if type(config.ante_end or 8) ~= "number" then return "`ante_end` must be a number" end
  if config.hand_sort and config.hand_sort ~= "rank" and config.hand_sort ~= "suit" then
    return "`hand_sort` is rank or suit, not " .. json.encode(config.hand_sort)
  end
end

-- Works from the menu, from any screen of a run, and in the middle of an animation.
function actions.start_run(config)
  if G.OVERLAY_MENU then G.FUNCS.exit_overlay_menu() end
  local deck = G.P_CENTERS[config.deck or "b_red"]
  G.GAME.selected_back:change_to(deck)
  if G.GAME.viewed_back then G.GAME.viewed_back:change_to(deck) end
  G.FUNCS.start_run(nil, { stake = config.stake or 1, seed = config.seed:upper() })
end

function actions.sort_hand_by(mode)
  G.hand.config.sort = mode == "suit" and "suit desc" or "desc"
end

return actions

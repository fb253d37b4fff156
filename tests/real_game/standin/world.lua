-- The stand-in's G. Like the game, it checks nothing before it acts, and shows each result late and in pieces.
local classes = require("cards")
local Card, Area = classes.Card, classes.Area

local ask
local SHOP_AREAS = { "shop_jokers", "shop_vouchers", "shop_booster" }
local FIXED = { selected_back = true, pseudorandom = true, stake = true, begun = true }
local MOVABLE = { hand = "hand", jokers = "joker", consumeables = "consumable" }

local function numbered(names)
  local numbers = {}
  for index, name in ipairs(names) do numbers[name] = index end
  return numbers
end

local function after(delay, blocking, func)
  table.insert(G.E_MANAGER.queues.base, { delay = delay, blocking = blocking, func = func })
end

local function run_events(dt)
  local queue, index = G.E_MANAGER.queues.base, 1
  while queue[index] do
    local event = queue[index]
    event.delay = event.delay - dt
    if event.delay <= 0 and event.func() ~= false then table.remove(queue, index) else index = index + 1 end
    if event.blocking then return end
  end
end

local function box(elements)
  return { get_UIE_by_ID = function(_, id) return elements[id] end }
end

local function back(center)
  return { effect = { center = center }, change_to = function(self, other) self.effect.center = other end }
end

local function pause_behind_overlay()
  G.OVERLAY_MENU, G.SETTINGS.paused = box({}), true
end

local function build_screen(state)
  if state == "BLIND_SELECT" then
    G.blind_select_opts = {}
    for _, blind in ipairs({ "Small", "Big", "Boss" }) do
      G.blind_select_opts[blind:lower()] = box({
        select_blind_button = { selects = blind },
        ["tag_" .. blind] = blind ~= "Boss" and { children = { {}, { skips = blind } } } or nil,
      })
    end
  elseif state == "SELECTING_HAND" then
    G.buttons = box({ play_button = { plays = true }, discard_button = { discards = true } })
  elseif state == "ROUND_EVAL" then
    G.I.UIBOX = { box({}), box({ cash_out_button = {} }) }
  end
  for _, name in ipairs(SHOP_AREAS) do
    for _, card in ipairs(G[name] and G[name].cards or {}) do
      card.children.buy_button = { definition = { config = { ref_table = card } } }
    end
  end
end

local function lay_out(dealt)
  local pile, dollars = G.deck and #G.deck.cards, G.GAME.dollars
  for key in pairs(G.GAME) do
    if not FIXED[key] then G.GAME[key] = nil end
  end
  for key, value in pairs(dealt.GAME) do G.GAME[key] = value end
  get_blind_amount = function() return dealt.base_target end
  if SMODS then SMODS.OPENED_BOOSTER = dealt.opened_pack end
  G.GAME.dollars = dollars or dealt.GAME.dollars
  for _, name in ipairs({ "shop_jokers", "shop_vouchers", "shop_booster", "pack_cards" }) do
    if G[name] then G[name].REMOVED = true end
  end
  G.playing_cards = {}
  for name, area in pairs(dealt.areas) do
    if not G[name] or G[name].REMOVED then G[name] = Area.new(name) end
    G[name]:deal(area.cards, area.limit)
  end
  for _, name in ipairs({ "deck", "hand", "discard" }) do
    for _, card in ipairs(G[name].cards) do table.insert(G.playing_cards, card) end
  end
  if dealt.sort ~= G.hand.config.sort and pile and #G.deck.cards < pile then G.hand:sort() end
  G.STATE = G.STATES[SMODS and dealt.state:match("_PACK$") and "SMODS_BOOSTER_OPENED" or dealt.state]
  G.STATE_COMPLETE, G.buttons, G.blind_select_opts, G.I.UIBOX = false, nil, nil, {}
end

-- G.SAVED_GAME stands for the profile's save.jkr, and holds the seed of the run in it.
function save_run() G.SAVED_GAME = G.GAME.pseudorandom.seed end
function remove_save() G.SAVED_GAME = nil end

local FAULTS = {
  crash = function() error("a bug in the game") end,
  hang = function() ask('{"op":"hang"}') end,
  lock = function() G.CONTROLLER.locks.stuck = true end,
  leak = function() for index = 1, 60000 do G.I.MOVEABLE[index] = true end end,
}

-- Each delay is longer than the mod's calm period, and only one sign at a time shows that more is to come.
local function show(dealt)
  local step = 0.4 * G.SETTINGS.GAMESPEED
  G.acting, G.turn = true, (G.turn or 0) + 1
  local function arrive()
    if dealt.held and ask('{"op":"held"}') then return false end
    if dealt.fault then FAULTS[dealt.fault]() end
    lay_out(dealt)
    if dealt.state == "GAME_OVER" then
      remove_save()
      G.GAME.dollars, G.acting = dealt.GAME.dollars, false
      after(math.huge, true, function() end)
      return pause_behind_overlay()
    end
    save_run()
    local function finish()
      G.GAME.dollars, G.acting = dealt.GAME.dollars, false
    end
    local signs = {
      function(on) G.CONTROLLER.locks.use = on or nil end,
      function(on) G.GAME.STOP_USE = on and 1 or 0 end,
      function(on) G.STATE_COMPLETE = not on end,
      function(on) if not on then build_screen(dealt.state) end end,
      function(on) if on then after(step, true, function() end) end end,
    }
    -- An empty shop and a pack have no late buttons to wait for.
    local has_buttons = not dealt.state:match("_PACK$") and dealt.state ~= "SHOP"
    local last = G.turn % #signs + 1
    if last == 4 and not has_buttons then last = 1 end
    for index, sign in ipairs(signs) do
      if index ~= last then sign(false) end
    end
    after(step, false, function() signs[last](false) finish() end)
    signs[last](true)
    if dealt.win_screen then pause_behind_overlay() end
  end
  after(0, true, arrive)
end

local function positions(cards)
  local indices = {}
  for index, card in ipairs(cards) do indices[index] = card:index() end
  table.sort(indices)
  return "[" .. table.concat(indices, ",") .. "]"
end

local function question(op, kind, more)
  return string.format('{"op":"%s","action":{"type":"%s"%s}}', op, kind, more or "")
end

-- The sort order is chosen after a run has started, so the dealer hears of it with the first action.
local function tell(kind, more)
  if not G.GAME.begun then
    ask(('{"op":"begin","sort":"%s"}'):format(G.hand.config.sort))
    G.GAME.begun = true
  end
  return ask(question("act", kind, more))
end

local function report_moves()
  if G.hand.sorted then tell("sort", G.hand.config.sort == "desc" and ',"by":"rank"' or ',"by":"suit"') end
  G.hand.sorted = false
  for name, area in pairs(MOVABLE) do
    local order = G[name]:take_new_order()
    if order then tell("move", (',"area":"%s","order":[%s]'):format(area, table.concat(order, ","))) end
  end
end

local function act(kind, more, passing_state)
  assert(not G.acting, "an action arrived during an animation")
  assert(not G.screenwipe, "an action arrived during a screen change")
  assert(not G.SETTINGS.paused, "an action arrived while the game was paused")
  report_moves()
  local dealt = tell(kind, more)
  assert(not dealt.refused, dealt.refused)
  if passing_state then G.STATE = G.STATES[passing_state] end
  show(dealt)
end

local function card_action(card)
  local at = ',"index":' .. card:index()
  local bought = ({ shop_jokers = "shop", shop_vouchers = "voucher", shop_booster = "pack" })[card.area.name]
  if bought then return "buy", at .. (',"area":"%s"'):format(bought) .. (bought == "shop" and ',"use":true' or "") end
  local consumable = card.ability.consumeable
  local aimed = consumable and (consumable.max_highlighted or card.config.center_key == "c_aura")
  local targets = positions(aimed and G.hand.highlighted or {})
  return card.area == G.pack_cards and "pick" or "use", at .. ',"cards":' .. targets
end

function Card:can_use_consumeable()
  return ask(question("can", card_action(self)))
end

local FUNCS = {}

function FUNCS.start_run(_, arguments)
  assert(not G.screenwipe, "a run was started during a screen change")
  local deck = (G.GAME.viewed_back or G.GAME.selected_back).effect.center
  local start = '{"op":"start","seed":"%s","deck":"%s","stake":%d}'
  local dealt = ask(start:format(arguments.seed, deck.key, arguments.stake))
  G.E_MANAGER.queues.base, G.acting, G.CONTROLLER.locks = {}, true, {}
  -- The wipe: for a while the old run looks settled, and then the new one does.
  G.screenwipe = {}
  after(1.4 * G.SETTINGS.GAMESPEED, false, function() G.screenwipe = nil end)
  after(0.5 * G.SETTINGS.GAMESPEED, false, function()
    G.GAME = { selected_back = back(deck), pseudorandom = { seed = arguments.seed }, stake = arguments.stake }
    G.STAGE, G.MAIN_MENU_UI, G.hand, G.deck = G.STAGES.RUN, nil, nil, nil
    lay_out(dealt)
    after(math.huge, false, function() end)
    show(ask('{"op":"again"}'))
  end)
end

function FUNCS.exit_overlay_menu()
  G.OVERLAY_MENU, G.SETTINGS.paused = nil, false
end

function FUNCS.select_blind(button)
  assert(button.selects == G.GAME.blind_on_deck)
  act("select_blind")
end

function FUNCS.skip_blind(button)
  assert(button.skips == G.GAME.blind_on_deck)
  act("skip_blind")
end

function FUNCS.reroll_boss()
  if not G.from_boss_tag then act("reroll_boss") end
end

function FUNCS.play_cards_from_highlighted(button)
  assert(button.plays)
  act("play", ',"cards":' .. positions(G.hand.highlighted), "HAND_PLAYED")
end

function FUNCS.discard_cards_from_highlighted(button, by_the_hook)
  assert(by_the_hook or button.discards)
  if not by_the_hook then act("discard", ',"cards":' .. positions(G.hand.highlighted), "DRAW_TO_HAND") end
end

function FUNCS.cash_out(button)
  button.config.button = nil
  act("cash_out")
end

function FUNCS.buy_from_shop(button)
  local card = button.config.ref_table
  assert(card.area == G.shop_jokers)
  if button.config.id == "buy_and_use" then return act(card_action(card)) end
  act("buy", ',"area":"shop","index":' .. card:index())
end

function FUNCS.use_card(button)
  local kind, more = card_action(button.config.ref_table)
  act(kind, more, "PLAY_TAROT")
end

function FUNCS.sell_card(button)
  local card = button.config.ref_table
  act("sell", (',"area":"%s","index":%d'):format(MOVABLE[card.area.name], card:index()))
end

function FUNCS.reroll_shop() act("reroll") end
function FUNCS.skip_booster() act("skip_pack") end
function FUNCS.toggle_shop() act("next_round") end

local function update(_, dt)
  if dt > 0.05 then print("LONG DT") end
  if not G.SETTINGS.paused then run_events(dt * G.SETTINGS.GAMESPEED) end
  if G.STAGE == G.STAGES.RUN and not G.acting then report_moves() end
end

-- LuaJIT 2.1 walks a table in a new order at each launch, so the dealer decides the order of the hands.
local function walk_hands_in(order)
  local plain_pairs = pairs
  _G.pairs = function(items)
    if items ~= G.GAME.hands then return plain_pairs(items) end
    local index = 0
    return function()
      index = index + 1
      return order[index], items[order[index]]
    end
  end
end

return function(dealer)
  ask = dealer
  local setup = ask('{"op":"boot"}')
  G = {
    VERSION = "1.0.1o-STANDIN",
    STAGES = numbered({ "MAIN_MENU", "RUN" }),
    STATES = numbered({
      "SELECTING_HAND", "HAND_PLAYED", "DRAW_TO_HAND", "GAME_OVER", "SHOP", "PLAY_TAROT", "BLIND_SELECT", "ROUND_EVAL",
      "TAROT_PACK", "PLANET_PACK", "MENU", "SPLASH", "SPECTRAL_PACK", "STANDARD_PACK", "BUFFOON_PACK",
    }),
    SETTINGS = { GAMESPEED = 1 }, CONTROLLER = { locks = {} }, E_MANAGER = { queues = { base = {} } },
    I = { UIBOX = {}, MOVEABLE = {} }, P_CENTERS = setup.P_CENTERS, P_BLINDS = setup.P_BLINDS, P_TAGS = setup.P_TAGS,
    GAME = {}, FUNCS = FUNCS, update = update, F_SOUND_THREAD = true,
  }
  G.STAGE, G.STATE = G.STAGES.MAIN_MENU, G.STATES.SPLASH
  walk_hands_in(setup.hand_order)
  if setup.steamodded then
    SMODS, G.STATES.SMODS_BOOSTER_OPENED = { version = "1.0.0-standin" }, 999
  end
  _G.Card = function(_, _, _, _, _, center)
    return { ability = ask(('{"op":"ability","key":"%s"}'):format(center.key)), remove = function() end }
  end
  for _, name in ipairs(setup.missing) do FUNCS[name] = nil end
  after(1, true, function()
    assert(G.F_SOUND_THREAD or not SMODS, "Steamodded sent its sounds to a thread that was never started")
    G.STATE, G.MAIN_MENU_UI = G.STATES.MENU, box({})
    G.GAME = { selected_back = back(G.P_CENTERS.b_red), viewed_back = back(G.P_CENTERS.b_red) }
  end)
end

-- For `game selftest`: looks up every function and field of the game that the mod relies on.
local cards = require("rlbridge.cards")
local game = require("rlbridge.game")

local probe = {}

-- Each entry is a type, and the paths below G that must have it in any run.
local ALWAYS = {
  ["function"] = [[
    FUNCS.start_run FUNCS.exit_overlay_menu FUNCS.select_blind FUNCS.skip_blind FUNCS.reroll_boss
    FUNCS.play_cards_from_highlighted FUNCS.discard_cards_from_highlighted FUNCS.cash_out FUNCS.buy_from_shop
    FUNCS.use_card FUNCS.sell_card FUNCS.reroll_shop FUNCS.skip_booster FUNCS.toggle_shop
    GAME.selected_back.change_to hand.unhighlight_all hand.add_to_highlighted hand.set_ranks hand.align_cards
    playing_cards.1.click playing_cards.1.can_use_consumeable playing_cards.1.check_use playing_cards.1.get_nominal
    hand.sort
  ]],
  number = [[
    STATE STAGE STAGES.RUN STATES.MENU STATES.BLIND_SELECT STATES.SELECTING_HAND STATES.ROUND_EVAL STATES.SHOP
    STATES.GAME_OVER STATES.TAROT_PACK STATES.PLANET_PACK STATES.SPECTRAL_PACK STATES.STANDARD_PACK
    STATES.BUFFOON_PACK SETTINGS.GAMESPEED
    GAME.dollars GAME.bankrupt_at GAME.chips GAME.round GAME.stake GAME.skips GAME.hands_played GAME.blind.chips
    GAME.unused_discards GAME.starting_deck_size GAME.starting_params.ante_scaling P_BLINDS.bl_small.mult
    GAME.round_resets.ante GAME.round_resets.hands GAME.round_resets.discards
    GAME.current_round.hands_left GAME.current_round.discards_left GAME.current_round.hands_played
    GAME.current_round.discards_used GAME.current_round.reroll_cost GAME.current_round.free_rerolls
    GAME.current_round.reroll_cost_increase GAME.hands.Pair.level GAME.hands.Pair.played
    GAME.hands.Pair.played_this_round playing_cards.1.ability.perma_bonus
    hand.config.highlighted_limit hand.config.card_limit jokers.config.card_limit consumeables.config.card_limit
    playing_cards.1.cost playing_cards.1.sell_cost
  ]],
  string = [[
    VERSION GAME.pseudorandom.seed GAME.selected_back.effect.center.key GAME.blind_on_deck
    GAME.round_resets.blind_choices.Boss GAME.round_resets.blind_tags.Small GAME.round_resets.blind_tags.Big
    GAME.round_resets.blind_choices.Small GAME.round_resets.blind_states.Small
    GAME.current_round.most_played_poker_hand GAME.current_round.mail_card.rank GAME.current_round.idol_card.rank
    GAME.current_round.idol_card.suit GAME.current_round.ancient_card.suit GAME.current_round.castle_card.suit
    hand.config.sort P_CENTERS.b_red.set P_TAGS.tag_rare.requires
    playing_cards.1.config.center_key playing_cards.1.config.card_key playing_cards.1.ability.set
    playing_cards.1.facing
  ]],
  boolean = "STATE_COMPLETE GAME.won P_CENTERS.j_blueprint.unlocked",
  table = [[
    CONTROLLER.locks E_MANAGER.queues.base I.UIBOX I.MOVEABLE P_BLINDS.bl_hook.boss
    GAME.tags GAME.used_vouchers GAME.bosses_used GAME.pool_flags GAME.consumeable_usage
    hand.cards hand.highlighted deck.cards jokers.cards consumeables.cards playing_cards.1.children
  ]],
}

local IN_PHASE = {
  blind_select = { ["function"] = "blind_select_opts.boss.get_UIE_by_ID", table = "GAME.orbital_choices" },
  selecting_hand = { table = "buttons" },
  round_eval = { string = "GAME.last_hand_played", number = "GAME.current_round.dollars" },
  shop = { table = "shop_jokers.cards shop_vouchers.cards shop_booster.cards", boolean = "GAME.first_shop_buffoon" },
  pack = { table = "pack_cards.cards.1.ability", number = "GAME.pack_size GAME.pack_choices" },
}

-- Counters exist only on a joker, so one of each is made. The self-test's run is thrown away afterwards.
local function check_jokers(check)
  local paths = { j_loyalty_card = { "hands_played_at_create" } }
  for key, counters in pairs(cards.COUNTERS) do paths[key] = counters end
  for key, counters in pairs(paths) do
    local made, joker = pcall(function() return Card(0, 0, G.CARD_W, G.CARD_H, nil, G.P_CENTERS[key]) end)
    for _, path in pairs(counters) do
      check(key .. ".ability." .. path, "number", made and game.look_up(joker.ability, path) or nil)
    end
    if made then joker:remove() end
  end
end

-- A list of { path, expected, found }, for the screen that the game is on.
function probe.run(with_jokers)
  local checks = {}
  local function check(path, expected, value)
    checks[#checks + 1] = { path = path, expected = expected, found = type(value) }
  end
  for _, group in ipairs({ ALWAYS, IN_PHASE[game.phase()] }) do
    for expected, paths in pairs(group) do
      for path in paths:gmatch("%S+") do check("G." .. path, expected, game.look_up(G, path)) end
    end
  end
  check("get_blind_amount", "function", get_blind_amount)
  if with_jokers then check_jokers(check) end
  return checks
end

return probe

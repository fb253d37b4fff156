-- For `game selftest`: looks up every function and field of the game that the mod relies on.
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
  ]],
  number = [[
    STATE STAGE STAGES.RUN STATES.MENU STATES.BLIND_SELECT STATES.SELECTING_HAND STATES.ROUND_EVAL STATES.SHOP
    STATES.GAME_OVER STATES.TAROT_PACK STATES.PLANET_PACK STATES.SPECTRAL_PACK STATES.STANDARD_PACK
    STATES.BUFFOON_PACK SETTINGS.GAMESPEED
    GAME.dollars GAME.bankrupt_at GAME.chips GAME.round GAME.stake GAME.win_ante GAME.skips GAME.round_resets.ante
    GAME.current_round.hands_left GAME.current_round.discards_left GAME.current_round.reroll_cost GAME.blind.chips
    GAME.hands.Pair.level GAME.hands.Pair.played
    hand.config.highlighted_limit hand.config.card_limit jokers.config.card_limit consumeables.config.card_limit
    playing_cards.1.cost playing_cards.1.sell_cost
  ]],
  string = [[
    VERSION GAME.pseudorandom.seed GAME.selected_back.effect.center.key GAME.blind_on_deck
    GAME.round_resets.blind_choices.Boss GAME.round_resets.blind_tags.Small GAME.round_resets.blind_tags.Big
    hand.config.sort P_CENTERS.b_red.set
    playing_cards.1.config.center_key playing_cards.1.config.card_key playing_cards.1.ability.set
    playing_cards.1.facing
  ]],
  boolean = "STATE_COMPLETE GAME.won P_CENTERS.j_blueprint.unlocked",
  table = [[
    CONTROLLER.locks E_MANAGER.queues.base I.UIBOX I.MOVEABLE P_TAGS P_BLINDS GAME.tags GAME.used_vouchers
    hand.cards hand.highlighted deck.cards jokers.cards consumeables.cards playing_cards.1.children
  ]],
}

local IN_PHASE = {
  blind_select = { ["function"] = "blind_select_opts.boss.get_UIE_by_ID" },
  selecting_hand = { table = "buttons" },
  round_eval = { string = "GAME.last_hand_played" },
  shop = { table = "shop_jokers.cards shop_vouchers.cards shop_booster.cards" },
  pack = { table = "pack_cards.cards.1.ability" },
}

local function look_up(path)
  local value = G
  for name in path:gmatch("[^.]+") do
    if type(value) ~= "table" then return nil end
    value = value[tonumber(name) or name]
  end
  return value
end

-- A list of { path, expected, found }, for the screen that the game is on.
function probe.run()
  local checks = {}
  for _, group in ipairs({ ALWAYS, IN_PHASE[game.phase()] }) do
    for expected, paths in pairs(group) do
      for path in paths:gmatch("%S+") do
        checks[#checks + 1] = { path = "G." .. path, expected = expected, found = type(look_up(path)) }
      end
    end
  end
  return checks
end

return probe

-- Small questions about the game's global table, G. Nothing here changes it.
local game = {}

local PHASES = {
  BLIND_SELECT = "blind_select",
  SELECTING_HAND = "selecting_hand",
  ROUND_EVAL = "round_eval",
  SHOP = "shop",
  GAME_OVER = "game_over",
  TAROT_PACK = "pack",
  PLANET_PACK = "pack",
  SPECTRAL_PACK = "pack",
  STANDARD_PACK = "pack",
  BUFFOON_PACK = "pack",
  SMODS_BOOSTER_OPENED = "pack",
}

-- G's name for each list of cards, by our name.
game.AREAS = {
  hand = "hand",
  draw_pile = "deck",
  jokers = "jokers",
  consumables = "consumeables",
  shop = "shop_jokers",
  vouchers = "shop_vouchers",
  packs = "shop_booster",
  pack_cards = "pack_cards",
}

-- The list that an action's `area` means.
game.BUY_AREAS = { shop = "shop", voucher = "vouchers", pack = "packs" }
game.SELL_AREAS = { joker = "jokers", consumable = "consumables" }
game.MOVE_AREAS = { hand = "hand", joker = "jokers", consumable = "consumables" }

function game.state_name()
  for name, number in pairs(G.STATES) do
    if number == G.STATE then return name end
  end
  return tostring(G.STATE)
end

-- Nil unless the player has a decision to make or the run is over.
function game.phase()
  return PHASES[game.state_name()]
end

function game.in_run()
  return G.STAGE == G.STAGES.RUN
end

-- Commands crash the game until its menu is up.
function game.has_booted()
  return G.STATES ~= nil and (game.in_run() or G.STATE == G.STATES.MENU and G.MAIN_MENU_UI ~= nil)
    and G.GAME ~= nil and G.GAME.selected_back ~= nil
end

-- A closed area lingers in G, marked REMOVED.
function game.area(list)
  local area = G[game.AREAS[list]]
  return area and not area.REMOVED and area.cards and area or nil
end

function game.cards(list)
  local area = game.area(list)
  return area and area.cards or {}
end

-- The 0-based position of an item in a Lua list.
function game.position(items, wanted)
  for index, item in ipairs(items) do
    if item == wanted then return index - 1 end
  end
end

-- The value at a path such as "config.extra.1", or nil.
function game.look_up(value, path)
  for name in path:gmatch("[^.]+") do
    if type(value) ~= "table" then return nil end
    value = value[tonumber(name) or name]
  end
  return value
end

-- A pack's key loses the number of its artwork.
function game.item_key(card)
  return (card.config.center_key:gsub("^(p_.*)_%d+$", "%1"))
end

local EDITIONS = { "foil", "holo", "polychrome", "negative" }

function game.edition(card)
  local edition = card.edition
  if not edition then return nil end
  for _, name in ipairs(EDITIONS) do
    if edition[name] or edition.type == name or edition.key == "e_" .. name then return name end
  end
end

-- Whether the row that this card would join can take it. Playing cards always fit.
function game.has_room(card)
  local area = card.ability.set == "Joker" and G.jokers or card.ability.consumeable and G.consumeables
  return not area or #area.cards < area.config.card_limit + (game.edition(card) == "negative" and 1 or 0)
end

function game.takes_targets(card)
  local consumable = card.ability.consumeable
  return consumable ~= nil and (consumable.max_highlighted ~= nil or card.config.center_key == "c_aura")
end

function game.blind_element(id)
  local pane = G.blind_select_opts and G.GAME.blind_on_deck and G.blind_select_opts[G.GAME.blind_on_deck:lower()]
  return pane and not pane.REMOVED and pane:get_UIE_by_ID(id) or nil
end

function game.cash_out_button()
  for _, box in ipairs(G.I.UIBOX) do
    local button = box:get_UIE_by_ID("cash_out_button")
    if button then return button end
  end
end

-- The game raises G.GAME.won when the last boss is lost, too.
function game.shows_win_screen()
  return G.GAME.won and G.OVERLAY_MENU and G.STATE == G.STATES.ROUND_EVAL
end

function game.hand_sort()
  return G.hand.config.sort == "suit desc" and "suit" or "rank"
end

-- To Do List and the Orbital Tag draw in this order, which depends on the Lua build.
function game.hand_order()
  local names = {}
  for name in pairs(G.GAME.hands) do names[#names + 1] = name end
  return names
end

local LOCKABLE = { Joker = true, Voucher = true }
local LEGENDARY = 4

-- Keys that this profile keeps out of the pools: locked items, and tags that wait for a discovery.
function game.locked_keys()
  local keys = {}
  for key, center in pairs(G.P_CENTERS) do
    if LOCKABLE[center.set] and center.unlocked == false and center.rarity ~= LEGENDARY then keys[#keys + 1] = key end
  end
  for key, tag in pairs(G.P_TAGS) do
    local needed = G.P_CENTERS[tag.requires or ""]
    if needed and not needed.discovered then keys[#keys + 1] = key end
  end
  table.sort(keys)
  return keys
end

return game

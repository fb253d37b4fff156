-- One general test of whether the game has finished moving and waits for the player.
local game = require("rlbridge.game")

local settle = {}

local CALM_UPDATES = 3

local function shop_gap()
  if not game.area("shop") then return "the shop's shelves" end
  for _, list in pairs(game.BUY_AREAS) do
    for _, card in ipairs(game.cards(list)) do
      if not card.children.buy_button then return "the buy button of " .. card.config.center_key end
    end
  end
end

local MISSING_UI = {
  blind_select = function() return not game.blind_element("select_blind_button") and "the Select button" end,
  selecting_hand = function() return (not G.buttons or G.GAME.blind.block_play) and "the Play button" end,
  round_eval = function() return not game.cash_out_button() and "the Cash Out button" end,
  pack = function() return not game.cards("pack_cards")[1] and "the pack's cards" end,
  shop = shop_gap,
}

-- What the game is still busy with, in words that follow "waiting for"; nil if nothing.
local function obstacle()
  if not game.in_run() then return "a run to be under way" end
  if G.screenwipe then return "the screen to finish changing" end
  local phase = game.phase()
  -- The game-over screen pauses the game, so its events and locks never clear.
  if phase == "game_over" then return nil end
  if G.OVERLAY_MENU then return "a menu to be closed" end
  if G.SETTINGS.paused then return "the game to be unpaused" end
  if not phase then return "the game to leave the state " .. game.state_name() end
  if not G.STATE_COMPLETE then return "the state " .. game.state_name() .. " to be complete" end
  for name, held in pairs(G.CONTROLLER.locks) do
    if held then return "the lock '" .. tostring(name) .. "'" end
  end
  if G.CONTROLLER.locked then return "the controller to be unlocked" end
  if (G.GAME.STOP_USE or 0) > 0 then return "STOP_USE to reach 0" end
  -- The queue need not be empty: some events that block nothing never finish.
  for _, event in ipairs(G.E_MANAGER.queues.base) do
    if event.blocking and not event.complete then return "a blocking event" end
  end
  return MISSING_UI[phase]() or nil
end

-- Counters ease towards their values in events that block nothing.
local function moving_parts()
  return table.concat({ G.STATE, G.GAME.chips, G.GAME.dollars, #game.cards("hand"), #game.cards("jokers") }, " ")
end

-- Returns a function to call once an update. It gives nil once the game has been calm for a few updates,
-- and otherwise what it is waiting for. `also` may name a further thing to wait for.
function settle.watch(also)
  local calm, seen = 0, nil
  return function()
    local waiting = also and also() or obstacle()
    local now = not waiting and moving_parts()
    calm = now and now == seen and calm + 1 or 0
    seen = now
    if calm < CALM_UPDATES then return waiting or "the score and money to stop changing" end
  end
end

return settle

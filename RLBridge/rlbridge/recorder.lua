-- Writes each run as a run file, by watching the callbacks that the game's buttons call.
local game = require("rlbridge.game")
local json = require("rlbridge.json")
local log = require("rlbridge.log")
local Run = require("rlbridge.run")
local settle = require("rlbridge.settle")

local Recorder = {}
Recorder.__index = Recorder

local function highlighted()
  local positions = {}
  for index, card in ipairs(game.cards("hand")) do
    if card.highlighted then positions[#positions + 1] = index - 1 end
  end
  return positions
end

-- The action of this type on the button's card, if the card is in one of `areas`.
local function on_card(kind, button, areas)
  for area, list in pairs(areas) do
    local index = game.position(game.cards(list), button.config.ref_table)
    if index then return { type = kind, area = area, index = index } end
  end
end

local function plain(kind)
  return function() return { type = kind } end
end

-- Each gives the action that a call means, or nil when the call is the game's own or will be turned down.
local MEANINGS = {
  select_blind = plain("select_blind"),
  skip_blind = plain("skip_blind"),
  cash_out = plain("cash_out"),
  reroll_shop = plain("reroll"),
  skip_booster = plain("skip_pack"),
  toggle_shop = plain("next_round"),
}

function MEANINGS.reroll_boss()
  return not G.from_boss_tag and { type = "reroll_boss" } or nil
end

function MEANINGS.play_cards_from_highlighted()
  return { type = "play", cards = highlighted() }
end

function MEANINGS.discard_cards_from_highlighted(_, by_the_hook)
  return not by_the_hook and { type = "discard", cards = highlighted() } or nil
end

function MEANINGS.sell_card(button)
  return on_card("sell", button, game.SELL_AREAS)
end

function MEANINGS.buy_from_shop(button)
  local action = on_card("buy", button, { shop = "shop" })
  if action and button.config.id == "buy_and_use" then action.use = true end
  return action and (action.use or game.has_room(button.config.ref_table)) and action or nil
end

-- The game calls this too, for a tag's pack and after buy-and-use; those cards are in none of these lists.
function MEANINGS.use_card(button)
  local card = button.config.ref_table
  local found = on_card(nil, button, { use = "consumables", pick = "pack_cards" })
  if not found then return on_card("buy", button, { voucher = "vouchers", pack = "packs" }) end
  if card.config.center_key == "c_ankh" and #G.jokers.cards >= G.jokers.config.card_limit then return nil end
  return { type = found.area, index = found.index, cards = game.takes_targets(card) and highlighted() or {} }
end

function Recorder.new(folder)
  return setmetatable({ folder = folder }, Recorder)
end

function Recorder:hook()
  for name, meaning in pairs(MEANINGS) do
    local callback = G.FUNCS[name]
    G.FUNCS[name] = function(...)
      self:guarded(function(...)
        local action = self.run and self.run:is_current() and meaning(...)
        if action then self:on_action(action) end
      end, ...)
      return callback(...)
    end
  end
end

-- A fault in the recorder costs the recording, never the person's run.
function Recorder:guarded(work, ...)
  local ok, reason = pcall(work, ...)
  if not ok then
    log("recording stopped: " .. tostring(reason))
    self.run = nil
  end
end

function Recorder:write(record)
  local file = assert(io.open(self.path, "ab"))
  assert(file:write(json.encode(record), "\n"))
  assert(file:close())
end

function Recorder:unused_path()
  local stem = self.folder .. "/" .. G.GAME.pseudorandom.seed:gsub("%W", "_") .. os.date("-%Y%m%d-%H%M%S-")
  for number = 1, math.huge do
    local taken = io.open(stem .. number .. ".jsonl", "rb")
    if not taken then return stem .. number .. ".jsonl" end
    taken:close()
  end
end

-- Written with the first action, by when the hand's sort order has been chosen.
function Recorder:write_header()
  local settings = self.run.settings
  self.path, self.hand_sort = self:unused_path(), game.hand_sort()
  self:write({
    seed = G.GAME.pseudorandom.seed, deck = G.GAME.selected_back.effect.center.key, stake = G.GAME.stake,
    hand_sort = self.hand_sort, hand_order = settings.hand_order, endless = true,
    profile = settings.profile, card_fields = Run.CARD_FIELDS,
    mods = SMODS and "Steamodded " .. tostring(SMODS.version) or "none", game_version = G.VERSION,
    source = "RLBridge recorder 1",
  })
  self:write({ action = json.null, after = self.opening or json.object() })
  log("recording to " .. self.path)
end

function Recorder:sort_row()
  local by = self.hand_sort == "suit" and "suit" or nil
  table.sort(self.rows.hand, function(a, b) return a:get_nominal(by) > b:get_nominal(by) end)
end

-- The rows as the engine will have them. If a sort button was pressed during a draw, the engine has yet to hear of it.
function Recorder:note_rows()
  local drew = self.pile and #game.cards("draw_pile") < self.pile
  self.rows, self.pile = {}, #game.cards("draw_pile")
  for area, list in pairs(game.MOVE_AREAS) do self.rows[area] = { unpack(game.cards(list)) } end
  if drew and game.hand_sort() ~= self.hand_sort then self:sort_row() end
end

-- Dragging a card calls nothing, so sorts and moves are found by comparing with what was noted.
function Recorder:write_moves()
  if game.hand_sort() ~= self.hand_sort and #self.rows.hand > 0 then
    self.hand_sort = game.hand_sort()
    self:write({ action = { type = "sort", by = self.hand_sort }, after = json.object() })
    self:sort_row()
  end
  for _, area in ipairs({ "hand", "joker", "consumable" }) do
    local order, moved = {}, false
    for index, card in ipairs(game.cards(game.MOVE_AREAS[area])) do
      order[#order + 1] = game.position(self.rows[area], card)
      moved = moved or order[index] ~= index - 1
    end
    if moved and #order == #self.rows[area] then
      self:write({ action = { type = "move", area = area, order = order }, after = json.object() })
    end
  end
end

function Recorder:finish_step(settled)
  local step = self.step
  self.step = nil
  if step.action then step.note_result() end
  self:note_rows()
  local after = settled and self.run:record(self.rows.hand) or nil
  if step.action then
    self:write({ action = step.action, after = after or json.object() })
  else
    self.opening = after
  end
end

function Recorder:on_action(action)
  -- A quick player acts before the game has settled; that step is kept without its state.
  if self.step then self:finish_step(false) end
  if not self.path then self:write_header() end
  self:write_moves()
  self.step = { action = action, note_result = self.run:expect(action), waiting = settle.watch() }
end

function Recorder:follow()
  if self.run and not self.run:is_current() then
    if self.step and self.step.action then self:write({ action = self.step.action, after = json.object() }) end
    self.run = nil
  end
  if game.in_run() and G.GAME ~= self.seen then
    self.seen, self.path, self.opening, self.pile = G.GAME, nil, nil, nil
    if G.GAME.round > 0 or G.GAME.skips > 0 or G.GAME.challenge then
      return log("not recording: only a new run outside challenges can be played again from its seed")
    end
    self.run, self.step = Run.new({ endless = true }), { waiting = settle.watch() }
  end
  if self.run and self.step and not self.step.waiting() then self:finish_step(true) end
end

function Recorder:update()
  self:guarded(self.follow, self)
end

return Recorder

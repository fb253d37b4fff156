-- The stand-in's cards and card areas.
local Card, Area = {}, {}
Card.__index, Area.__index = Card, Area

function Card.new(fields, area)
  fields.area, fields.children = area, {}
  return setmetatable(fields, Card)
end

function Card:click()
  if self.highlighted then self.area:remove_from_highlighted(self) else self.area:add_to_highlighted(self) end
end

function Card:index()
  for index, card in ipairs(self.area.cards) do
    if card == self then return index - 1 end
  end
  error("a card that has left the table was used")
end

function Card:get_nominal(by)
  return by == "suit" and self.by_suit or self.by_rank
end

function Card:check_use()
  return self.config.center_key == "c_ankh" and #G.jokers.cards >= G.jokers.config.card_limit or nil
end

function Area.new(name)
  local config = { highlighted_limit = 5, sort = "desc" }
  return setmetatable({ name = name, cards = {}, highlighted = {}, config = config, dealt = {} }, Area)
end

function Area:deal(cards, limit)
  self.cards, self.highlighted, self.config.card_limit = {}, {}, limit
  for index, fields in ipairs(cards) do
    self.cards[index] = Card.new(fields, self)
    if fields.ability.forced_selection then self:add_to_highlighted(fields) end
  end
  self.dealt = { unpack(self.cards) }
  self:align_cards()
end

function Area:add_to_highlighted(card)
  assert(not card.highlighted, "a card was highlighted twice")
  if #self.highlighted < self.config.highlighted_limit then
    card.highlighted = true
    table.insert(self.highlighted, card)
  end
end

function Area:remove_from_highlighted(card)
  for index, other in ipairs(self.highlighted) do
    if other == card and not card.ability.forced_selection then
      card.highlighted = false
      return table.remove(self.highlighted, index)
    end
  end
end

function Area:unhighlight_all()
  for index = #self.highlighted, 1, -1 do self:remove_from_highlighted(self.highlighted[index]) end
end

function Area:set_ranks()
  for index, card in ipairs(self.cards) do card.rank = index end
end

function Area:align_cards()
  for index, card in ipairs(self.cards) do card.x = index end
end

function Area:sort(mode)
  self.config.sort = mode or self.config.sort
  local by = self.config.sort == "suit desc" and "suit" or nil
  table.sort(self.cards, function(a, b) return a:get_nominal(by) > b:get_nominal(by) end)
  self.dealt, self.sorted = { unpack(self.cards) }, true
  self:align_cards()
end

-- As in the game, cards fall into the order of their places on screen. Returns the new order, if it is new.
function Area:take_new_order()
  table.sort(self.cards, function(a, b) return a.x < b.x end)
  local was, order, moved = {}, {}, false
  for index, card in ipairs(self.dealt) do was[card] = index - 1 end
  for index, card in ipairs(self.cards) do
    order[index] = was[card]
    moved = moved or was[card] ~= index - 1
  end
  self.dealt = { unpack(self.cards) }
  return moved and order or nil
end

return { Card = Card, Area = Area }

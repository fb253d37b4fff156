// What the table gains in a game played by hand: each screen's buttons, and each card's.

const areaOf = (list) => Object.keys(AREAS).find((area) => AREAS[area] === list);
const targetsFor = (card) => (itemOf(card.key).targets ? { cards: selection.cards } : {});

// The order that the player chose holds for later games too.
const handSort = {
  get chosen() {
    return localStorage.getItem("hand sort") ?? game.state.hand_sort;
  },
  button() {
    const other = game.state.hand_sort === "suit" ? "rank" : "suit";
    const sort = async () => {
      localStorage.setItem("hand sort", other);
      await selection.keepThrough(() => game.move({ type: "sort", by: other }));
    };
    return onceButton(`Sort by ${other}`, "sort", sort);
  },
};

function offerButtons(list, card, index) {
  if (list === "pack_cards") return moveButton("Pick", "small", { type: "pick", index, ...targetsFor(card) });
  const buy = { type: "buy", area: areaOf(list), index };
  return [moveButton("Buy", "small", buy), itemOf(card.key).targets === 0 && moveButton("Use", "small", { ...buy, use: true })];
}

// The chosen joker's or consumable's rule and buttons. It stands still while the card moves.
function cardBar() {
  if (!selection.owned) return [];
  const { list, index } = selection.owned;
  const [card, area] = [game.state[list][index], areaOf(list)];
  return make(
    "div.card-bar",
    make("div.rule", explanation(card)),
    make(
      "div.controls",
      moveButton("Sell", "plain", { type: "sell", area, index }, { disabled: card.eternal }),
      list === "consumables" && moveButton("Use", "primary", { type: "use", index, ...targetsFor(card) }),
      make("span.grow"),
      shiftButtons(area, () => selection.owned?.index, (to) => (selection.owned = { list, index: to })),
    ),
  );
}

function handButtons() {
  const only = () => (selection.cards.length === 1 ? selection.cards[0] : undefined);
  return game.state.hand.length > 0 && [handSort.button(), shiftButtons("hand", only, (to) => (selection.inHand = new Set([to])))];
}

function screenButtons() {
  const { state } = game;
  const { cards } = selection;
  const owns = (voucher) => state.owned_vouchers.includes(voucher);
  const button = (label, type, kind = "plain", disabled = false) => moveButton(label, kind, { type }, { disabled });
  const withCards = (label, type, kind, allowed) => moveButton(label, kind, { type, cards }, { disabled: !cards.length || !allowed });
  const buttons = {
    blind_select: () => [
      button("Select blind", "select_blind", "primary"),
      button("Skip", "skip_blind", "plain", state.blind === "Boss"),
      (owns("v_directors_cut") || owns("v_retcon")) &&
        button(`Reroll boss ${dollars(DATA.boss_reroll_cost)}`, "reroll_boss", "plain", state.boss_rerolled && !owns("v_retcon")),
    ],
    selecting_hand: () => [withCards("Play hand", "play", "chips", true), withCards("Discard", "discard", "mult", state.discards_left > 0), handButtons()],
    round_eval: () => button("Cash out", "cash_out", "primary"),
    shop: () => [button("Next round", "next_round", "primary"), button("Reroll", "reroll")],
    pack: () => [button("Skip pack", "skip_pack"), handButtons()],
    game_over: () => [retryButton("primary"), make("a.button.once", { href: "/" }, "Play another")],
  };
  return make("div.controls", buttons[state.phase]());
}

// What the viewer draws of a game played by hand.
const player = {
  cardBar,
  controls: screenButtons,
  handType: () => selection.handType(),
  advised: () => hints.hint?.plan[0],
  panel: () => (game.state.phase === "game_over" ? make("h2", "The game is over") : hints.panel()),
  equip(slot, list, card, index) {
    if (["hand", "jokers", "consumables"].includes(list)) selection.makeChoosable(slot, list, card, index);
    else slot.append(make("div.verbs", offerButtons(list, card, index)));
  },
};

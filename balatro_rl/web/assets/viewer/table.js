// Draws a scene's table. `player`, in a game played by hand, adds its controls.

const AREAS = { hand: "hand", joker: "jokers", consumable: "consumables", shop: "shop", voucher: "vouchers", pack: "packs" };

// What the scene's move does to each card: "list/index" -> a word.
function marksOf(action) {
  const marks = new Map();
  if (!action) return marks;
  for (const index of action.cards ?? []) marks.set(`hand/${index}`, action.type === "discard" ? "discard" : "");
  const list = { use: "consumables", pick: "pack_cards" }[action.type] ?? AREAS[action.area];
  if (action.index !== undefined) marks.set(`${list}/${action.index}`, action.use ? "buy, use" : action.type);
  return marks;
}

const ROOMY_ROW = 8;

// In a crowded row, cards that are alike lie in one stack. Returns each card's count: its stack's on the top one, else 0.
function stackSizes(cards, isMarked) {
  const stacks = new Map();
  cards.forEach((card, index) => {
    const looks = cards.length > ROOMY_ROW && !isMarked(index) ? JSON.stringify(card) : index;
    if (!stacks.has(looks)) stacks.set(looks, []);
    stacks.get(looks).push(index);
  });
  const sizes = cards.map(() => 0);
  for (const indices of stacks.values()) sizes[indices[0]] = indices.length;
  return sizes;
}

function drawTable({ scene, beat, scored, player, ending }) {
  const { state, action } = scene;
  // A hint's cards in hand are selected instead, so that the player can change them.
  const advised = player?.advised();
  const marks = marksOf(action ?? (advised && { ...advised.action, cards: [] }));
  const words = advised ? `hint: ${advised.words}` : (scene.words ?? "");
  const events = scene.scoring ?? [];
  const event = scored ? undefined : events[beat];
  const played = new Set(action?.type === "play" ? action.cards : []);
  const counted = new Set(events.filter((each) => each.stage === "scored").map((each) => each.card));

  const stacks = stackSizes(state.consumables, (index) => marks.has(`consumables/${index}`));
  const sizeAt = (list, index) => (list === "consumables" ? stacks[index] : 1);
  const placesIn = (list) => state[list].filter((_, index) => sizeAt(list, index)).length;

  // A tray's share of its row. However many consumables there are, the jokers keep about half.
  const widthOf = (list, slots = 1) =>
    list === "consumables" ? Math.min(5, Math.max(placesIn(list), Math.min(slots, 2))) : Math.min(ROOMY_ROW, Math.max(placesIn(list), slots));

  function slot(list, card, index) {
    const acts = event && (list === "jokers" ? event.joker === index : list === "hand" && event.card === index);
    const speaks = acts && (list === "jokers" || event.joker === undefined);
    const mark = marks.get(`${list}/${index}`);
    const inPlay = list === "hand" && played.has(index);
    const element = make(
      "div.slot",
      { flags: { raised: mark !== undefined && !inPlay, acts, idle: inPlay && events.length && !counted.has(index) }, hidden: !sizeAt(list, index) },
      cardElement(card),
      sizeAt(list, index) > 1 && make("span.badge.stack", `×${sizeAt(list, index)}`),
      speaks && make("span.callout", badges(changesOf(events, beat))),
      mark && make("span.callout", make("span.badge.verb", mark)),
      card.cost !== undefined && list !== "pack_cards" && make("span.price", dollars(card.cost)),
    );
    player?.equip(element, list, card, index);
    return element;
  }
  const row = (list, wanted = () => true) =>
    make("div.row", { "data-list": list, "--count": placesIn(list) }, state[list].map((card, index) => wanted(index) && slot(list, card, index)));
  const tray = (title, list, slots) =>
    make(
      "section.tray",
      { "data-tray": list, "--cards": widthOf(list, slots) },
      make("h3", title, slots !== undefined && ` ${state[list].length}/${slots}`),
      row(list),
    );

  const middle = {
    blind_select: blindScreen,
    selecting_hand: () => (played.size ? row("hand", (index) => played.has(index)) : make("p.deed", capital(words))),
    round_eval: payoutScreen,
    shop: () => make("div.shop", tray(`Shop · reroll ${dollars(state.reroll_cost)}`, "shop"), tray("Voucher", "vouchers"), tray("Packs", "packs")),
    pack: () => tray(`${state.pack ? itemOf(state.pack).name : "Pack"} · pick ${figure(state.picks_left)}`, "pack_cards"),
    game_over: endScreen,
  };
  const phase = state.phase ?? "selecting_hand";
  const holds = ["selecting_hand", "pack"].includes(phase) && state.hand.length > 0;
  const table = byId("table");
  table.dataset.phase = phase;
  table.classList.toggle("won", Boolean(state.won || ending));
  fill(
    table,
    make("div.owned", tray("Jokers", "jokers", state.joker_slots), tray("Consumables", "consumables", state.consumable_slots), player?.cardBar()),
    make("div.middle", lookUp(middle, phase)?.(scene)),
    holds && make("div.held", row("hand", (index) => !played.has(index))),
    player?.controls(),
  );
}

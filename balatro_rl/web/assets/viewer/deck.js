// The dialog over the table: the deck's cards, or the run's other facts.

function showDialog(title, ...content) {
  const [dialog, tip] = [byId("deck"), byId("tip")];
  if (viewer.playing) viewer.toggle();
  const close = make("form", { method: "dialog" }, make("button", "Close"));
  // Only what is inside a modal dialog is drawn above it.
  fill(dialog, make("div.split", make("h2", title), close), content, tip).ariaLabel = title;
  dialog.showModal();
}

function cardRow(title, cards) {
  const slots = cards.map((card) => make("div.slot", cardElement(card)));
  return cards.length > 0 && [make("h3", `${title}: ${cards.length}`), make("div.row", { "--count": cards.length }, slots)];
}

// It shows no order, since a player knows none.
function showDeck(unseen) {
  const suitOf = (card) => (card.enhancement === "m_stone" ? "" : (faceOf(card.key)?.suit ?? ""));
  const rankOf = (card) => "AKQJT98765432".indexOf(card.key?.[2]);
  const suitRow = (suit) =>
    cardRow(SUITS[suit]?.[1] ?? "Stone", unseen.filter((card) => suitOf(card) === suit).sort((a, b) => rankOf(a) - rankOf(b)));
  showDialog(`Cards not yet seen: ${unseen.length}`, [...Object.keys(SUITS), ""].map(suitRow));
}

const RUN_FACTS = {
  skip_tags: "Tags for skipping the Small and Big Blinds",
  ante_voucher: "This ante's voucher",
  hands_per_round: "Hands a round",
  discards_per_round: "Discards a round",
  hand_size: "Hand size",
  hands_used: "Hands played this round",
  discards_used: "Discards used this round",
  round_hands: "Hand types played this round",
  free_rerolls: "Free rerolls",
  ox_hand: "The Ox's hand",
  last_consumable: "Last Tarot or Planet used",
  tarots_used: "Tarots used",
  planets_used: "Planets used",
  ectoplasms_used: "Ectoplasms used",
  skips: "Blinds skipped",
  unused_discards: "Discards left unused",
  starting_deck_size: "Cards in the starting deck",
  gros_michel_extinct: "Gros Michel is extinct",
  bosses_drawn: "Bosses drawn so far",
};

function showRunInfo(state) {
  const spell = (value) =>
    typeof value === "boolean" ? (value ? "Yes" : "No") : typeof value === "number" ? figure(value) : lookUp(DATA.items, value) ? token(value) : make("span", value);
  const fact = ([name, label]) => {
    const values = [state[name] ?? []].flat();
    return values.length > 0 && make("p.split", { "data-fact": name }, make("small", label), make("b.tokens", values.map(spell)));
  };
  showDialog(
    "Run info",
    make("div.facts", Object.entries(RUN_FACTS).map(fact)),
    cardRow("Cards played or discarded", state.discard_pile),
    cardRow("Face-down jokers, in no order", state.unseen_jokers),
    make("h3", "Hands"),
    make("div.levels", Object.keys(state.hand_levels).map((name) => levelLine(state, name, true))),
  );
}

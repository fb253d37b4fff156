// The cards that are still to be drawn. It shows no order, since a player knows none.

function showDeck(cards) {
  const suitOf = (card) => (card.enhancement === "m_stone" ? "" : (faceOf(card.key)?.suit ?? ""));
  const rankOf = (card) => "AKQJT98765432".indexOf(card.key?.[2]);
  const row = (suit) => {
    const suited = cards.filter((card) => suitOf(card) === suit).sort((a, b) => rankOf(a) - rankOf(b));
    const slots = suited.map((card) => make("div.slot", cardElement(card)));
    return suited.length > 0 && [make("h3", `${SUITS[suit]?.[1] ?? "Stone"}: ${suited.length}`), make("div.row", slots)];
  };
  const close = make("form", { method: "dialog" }, make("button", "Close"));
  fill(byId("deck"), make("div.split", make("h2", `Cards not yet seen: ${cards.length}`), close), [...Object.keys(SUITS), ""].map(row));
  byId("deck").showModal();
}

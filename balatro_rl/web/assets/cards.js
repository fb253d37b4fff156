// Playing cards, jokers and all other items.

const SUITS = { S: ["♠", "Spades"], H: ["♥", "Hearts"], C: ["♣", "Clubs"], D: ["♦", "Diamonds"] };
const RANKS = { T: "10", J: "Jack", Q: "Queen", K: "King", A: "Ace" };
// Each is drawn in a box of 40 by 40.
const EMBLEMS = {
  joker: "M9 30C9 22 8 17 3 17c4-5 10-3 13 3 0-6 1-10 4-14 3 4 4 8 4 14 3-6 9-8 13-3-5 0-6 5-6 13zM9 32h22v4H9z" +
    "M20 1a2.4 2.4 0 100 4.8A2.4 2.4 0 1020 1M3 18a2.4 2.4 0 100 4.8A2.4 2.4 0 103 18M37 18a2.4 2.4 0 100 4.8 2.4 2.4 0 100-4.8",
  tarot: "M20 2l3.5 10 9-4.5-4.5 9L38 20l-10 3.5 4.5 9-9-4.5L20 38l-3.5-10-9 4.5 4.5-9L2 20l10-3.5-4.5-9 9 4.5z" +
    "M20 16a4 4 0 100 8 4 4 0 100-8",
  planet: "M20 8a12 12 0 0111 7C24 21 17 24 9 25A12 12 0 0120 8M32 21a12 12 0 01-19 9c7-1 13-4 19-9" +
    "M6 22c-8 7 3 6 15 1 12-6 20-14 9-12 16-4 7 8-8 15C6 33-7 30 6 22",
  spectral: "M8 36V17a12 12 0 0124 0v19l-4-4-4 4-4-4-4 4-4-4zM15 15a2.5 3 0 100 6 2.5 3 0 100-6M25 15a2.5 3 0 100 6 2.5 3 0 100-6",
  voucher: "M3 10h34v6a4 4 0 000 8v6H3v-6a4 4 0 000-8zM20 14l-5 6 5 6 5-6z",
  pack: "M4 12l9-3v24l-3 1zM36 12l-9-3v24l3 1zM14.5 6h11v27h-11z",
};
const COUNTERS = {
  chips: (value) => [`+${figure(value)}`, "chips", "Chips"],
  mult: (value) => [`+${figure(value)}`, "mult", "Mult"],
  xmult: (value) => [`×${figure(value, 2)}`, "mult", "Mult"],
  dollars: (value) => [dollars(value), "money", ""],
};

function faceOf(key) {
  const [, suit, rank] = /^([SHCD])_([2-9TJQKA])$/.exec(key ?? "") ?? [];
  // U+FE0E keeps phones from drawing a suit as an emoji.
  return suit && { suit, sign: `${SUITS[suit][0]}\uFE0E`, rank: rank.replace("T", "10"), name: `${RANKS[rank] ?? rank} of ${SUITS[suit][1]}` };
}

function shortName(key) {
  const face = faceOf(key);
  return face ? face.rank + face.sign : itemOf(key).name;
}

function cardName(card) {
  if (card.enhancement === "m_stone") return "Stone Card";
  return card.key ? (faceOf(card.key)?.name ?? itemOf(card.key).name) : "Face-down card";
}

function countersOf(card) {
  const counted = Object.entries(card.counters ?? {}).map(
    ([name, value]) => lookUp(COUNTERS, name)?.(value) ?? [figure(value), "plain", name.replace("_", " ")],
  );
  if (card.bonus_chips) counted.push(COUNTERS.chips(card.bonus_chips));
  const [sign, suit] = Object.values(SUITS).find(([, name]) => name === card.target) ?? [];
  if (suit) counted.push([`${sign}\uFE0E`, "plain", suit]);
  else if (card.target) counted.push([card.target === "T" ? "10" : shortName(card.target), "plain", ""]);
  return counted;
}

function stickersOf(card) {
  return ["eternal", "rental", "perishable"].filter((name) => card[name] || card[name] === 0);
}

function explanation(card) {
  const item = itemOf(card.key);
  const traits = [card.enhancement, card.edition, card.seal, ...stickersOf(card)].filter(Boolean).map(itemOf);
  const now = countersOf(card).map(([text, , unit]) => `${text} ${unit}`.trim());
  return [
    make("b", cardName(card)),
    item.group && make("small", capital(`${item.rarity ?? ""} ${item.group}`.trim())),
    item.text && make("p", item.text),
    now.length > 0 && make("p.money", `Now: ${now.join(", ")}`),
    traits.map((trait) => make("p", make("i", `${trait.name}: `), trait.text)),
    card.debuff && make("p.mult", "Debuffed: it does nothing."),
    card.face_down && card.key && make("p", "The player saw only its back."),
    card.sell !== undefined && make("small", `Sells for ${dollars(card.sell)}`),
  ];
}

function cardFront(card) {
  if (card.enhancement === "m_stone" || !card.key) return [];
  const face = faceOf(card.key);
  if (face) {
    return [make("span.corner", face.rank, make("br"), face.sign), make("span.pip", face.sign)];
  }
  const item = itemOf(card.key);
  const emblem = make("svg:path", { d: EMBLEMS[item.group] ?? EMBLEMS.joker, "fill-rule": "evenodd" });
  const name = item.group === "pack" ? item.name.replace(" Pack", "") : item.name;
  const letters = Math.max(...name.split(/[ -]/).map((word) => word.length));
  return [make("svg:svg", { viewBox: "0 0 40 40" }, emblem), make("span.name", { "--letters": letters }, name)];
}

function cardElement(card) {
  const face = card.enhancement !== "m_stone" && faceOf(card.key);
  const item = itemOf(card.key);
  const playing = Boolean(face || card.enhancement);
  const hue = [...(card.key ?? "")].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 360, 0);
  const element = make(
    "div.card",
    {
      flags: { playing, item: !playing && card.key, back: !playing && !card.key, unseen_face: card.face_down && card.key, debuff: card.debuff },
      role: "img",
      "aria-label": cardName(card),
      "data-suit": face && face.suit,
      "data-group": item.group,
      "data-rarity": item.rarity,
      "data-enhancement": card.enhancement,
      "data-edition": card.edition,
      "--hue": hue,
    },
    cardFront(card),
    card.enhancement && make("span.trait", itemOf(card.enhancement).name.replace(" Card", "")),
    make(
      "span.marks",
      card.seal && make("span.seal", { "data-seal": card.seal }, card.seal.charAt(0)),
      stickersOf(card).map((name) => make("span.seal", { eternal: "∞", rental: "$" }[name] ?? `${card.perishable}`)),
    ),
    make("span.counters", countersOf(card).map(([text, kind]) => make(`span.badge.${kind}`, text))),
  );
  return explained(element, () => explanation(card));
}

// A tag, a voucher or a deck, in a line of text.
function token(key) {
  return explained(make("span.token", itemOf(key).name), () => explanation({ key }));
}

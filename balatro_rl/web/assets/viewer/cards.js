// Playing cards, jokers and all other items.

const SUITS = { S: ["♠", "Spades"], H: ["♥", "Hearts"], C: ["♣", "Clubs"], D: ["♦", "Diamonds"] };
const RANKS = { T: "10", J: "Jack", Q: "Queen", K: "King", A: "Ace" };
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

// A card's name, its rule, and all that it carries.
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
    card.played_this_ante && make("small", "It has been played this ante."),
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
  const name = item.group === "pack" ? item.name.replace(" Pack", "") : item.name;
  const letters = Math.max(...name.split(/[ -]/).map((word) => word.length));
  return [emblem(item), make("span.name", { "--letters": letters }, name)];
}

function cardElement(card) {
  const face = card.enhancement !== "m_stone" && faceOf(card.key);
  const item = itemOf(card.key);
  const playing = Boolean(face || card.enhancement);
  // Jokers with one kind of effect share a hue, and this sets each a little apart.
  const tint = [...(card.key ?? "")].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 21, 0) - 10;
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
      "data-effect": item.effect,
      "--tint": tint,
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

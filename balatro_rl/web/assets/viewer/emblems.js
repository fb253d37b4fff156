// The picture on an item: its group's, or for a joker that of what it gives. Each is drawn in a box of 40 by 40.

const circlePath = (x, y, radius) => `M${x} ${y - radius}a${radius} ${radius} 0 100 ${2 * radius}a${radius} ${radius} 0 100-${2 * radius}`;

const EMBLEMS = {
  // A poker chip, a plus, a cross, a coin, a turning arrow, a card with a spark, and a jester's cap.
  chips: circlePath(20, 20, 18) + circlePath(20, 20, 10.5) + circlePath(20, 20, 8) +
    "M17.5 3.5h5v4.5h-5zM17.5 32h5v4.5h-5zM3.5 17.5H8v5H3.5zM32 17.5h4.5v5H32z",
  mult: "M15 3h10v12h12v10H25v12H15V25H3V15h12z",
  xmult: "M10 3l10 10L30 3l7 7-10 10 10 10-7 7-10-10-10 10-7-7 10-10L3 10z",
  money: circlePath(20, 20, 18) + "M18.5 6h3v4H27v4H17v4h7l3 3v6l-3 3h-2.5v4h-3v-4H13v-4h10v-4h-7l-3-3v-6l3-3h2.5z",
  repeats: "M20 5a16 16 0 1016 16h-6a10 10 0 11-10-10v6l12-9L20 0z",
  creates: "M8 3h24v34H8zM20 8l-2.5 9.5L10 20l7.5 2.5L20 32l2.5-9.5L30 20l-7.5-2.5z",
  other: "M9 30C9 22 8 17 3 17c4-5 10-3 13 3 0-6 1-10 4-14 3 4 4 8 4 14 3-6 9-8 13-3-5 0-6 5-6 13zM9 32h22v4H9z" +
    circlePath(20, 3.4, 2.4) + circlePath(3, 20.4, 2.4) + circlePath(37, 20.4, 2.4),
  tarot: "M20 2l3.5 10 9-4.5-4.5 9L38 20l-10 3.5 4.5 9-9-4.5L20 38l-3.5-10-9 4.5 4.5-9L2 20l10-3.5-4.5-9 9 4.5z" +
    "M20 16a4 4 0 100 8 4 4 0 100-8",
  planet: "M20 8a12 12 0 0111 7C24 21 17 24 9 25A12 12 0 0120 8M32 21a12 12 0 01-19 9c7-1 13-4 19-9" +
    "M6 22c-8 7 3 6 15 1 12-6 20-14 9-12 16-4 7 8-8 15C6 33-7 30 6 22",
  spectral: "M8 36V17a12 12 0 0124 0v19l-4-4-4 4-4-4-4 4-4-4zM15 15a2.5 3 0 100 6 2.5 3 0 100-6M25 15a2.5 3 0 100 6 2.5 3 0 100-6",
  voucher: "M3 10h34v6a4 4 0 000 8v6H3v-6a4 4 0 000-8zM20 14l-5 6 5 6 5-6z",
  pack: "M4 12l9-3v24l-3 1zM36 12l-9-3v24l3 1zM14.5 6h11v27h-11z",
};

function emblem(item) {
  const d = EMBLEMS[item.effect ?? item.group] ?? EMBLEMS.other;
  return make("svg:svg", { viewBox: "0 0 40 40" }, make("svg:path", { d, "fill-rule": "evenodd" }));
}

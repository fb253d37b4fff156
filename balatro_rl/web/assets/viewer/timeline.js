// A run's rounds, and the row of buttons that lead to them.

// One entry for each blind, played or skipped, with the shop after it.
function roundsOf(scenes) {
  const rounds = [];
  scenes.forEach(({ state, action }, index) => {
    const before = scenes[index - 1]?.action?.type;
    if (!index || before === "next_round" || before === "skip_blind") rounds.push({ first: index, ante: state.ante, blind: state.blind });
    const round = rounds.at(-1);
    round.last = index;
    if (action?.type === "skip_blind") round.skipped = true;
    if (action?.type === "play") {
      Object.assign(round, { target: asNumber(state.target), chips: asNumber(scenes[index + 1]?.state.chips), lastPlay: index });
    }
  });
  return rounds;
}

const roundName = (round) => `Ante ${figure(round.ante)}, ${round.blind ?? "a"} Blind`;
const spanOf = (first, last) => ({ "data-first": first, "data-last": last });

function drawTimeline(rounds) {
  const antes = [];
  for (const round of rounds) {
    if (!antes.length || antes.at(-1)[0].ante !== round.ante) antes.push([]);
    antes.at(-1).push(round);
  }
  const button = (round) =>
    make(
      "button",
      {
        ...spanOf(round.first, round.last),
        flags: { skipped: round.skipped },
        "data-blind": round.blind,
        title: roundName(round) + (round.skipped ? ", skipped" : ""),
        onclick: () => jumpTo(round.first),
      },
      round.blind ?? "Round",
    );
  fill(byId("timeline"), antes.map((ante) => make("div.ante", make("small", `Ante ${figure(ante[0].ante)}`), make("div", ante.map(button)))));
}

// Shows the move that is on the table, in the timeline and the charts.
function markPlace(index) {
  for (const element of document.querySelectorAll("[data-first]")) {
    element.classList.toggle("current", index >= Number(element.dataset.first) && index <= Number(element.dataset.last));
  }
  byId("charts").style.setProperty("--move", index);
  const timeline = byId("timeline");
  const current = timeline.querySelector(".current");
  if (current) timeline.scrollLeft = current.offsetLeft - timeline.clientWidth / 2;
}

// The side panel: the move in words, the steps of its score, and what the agent weighed.

const EARLIER_MOVES = 4;

function scoreSteps(scene, beat, choose) {
  if (!scene.scoring) return [];
  if (!scene.scoring.length) return make("p.quiet", "This file's score cannot be broken into steps.");
  const step = (event, index) => {
    const card = event.joker !== undefined && event.card !== undefined && scene.state.hand[event.card];
    const name = shortName(event.source) + (card ? ` on ${shortName(card.key)}` : "") + (event.stage === "held" ? ", held" : "");
    return make(
      "li",
      { flags: { later: index > beat, current: index === beat }, onclick: () => choose?.(index) },
      make("span.grow", name),
      badges(changesOf(scene.scoring, index)),
    );
  };
  return [make("h3", "Score"), make("ol.steps", scene.scoring.map(step))];
}

const signedWorth = (worth) =>
  asNumber(worth).toLocaleString("en-US", { minimumFractionDigits: 2, maximumFractionDigits: 2, signDisplay: "exceptZero" });

function optionList(options) {
  if (!options?.length) return [];
  const line = (option) => {
    const share = option.probability ?? option.clear;
    const worth = option.worth !== undefined && signedWorth(option.worth);
    const figures = [share !== undefined && percent(share), worth].filter(Boolean);
    return make("li", { "--share": share ?? 0 }, make("span.grow", capital(option.label)), make("small", figures.join(" · ")));
  };
  const [first] = options;
  const columns = first.probability !== undefined ? "probability" : first.clear !== undefined ? "chance · worth" : "worth";
  return [make("h3.split", "Leading options", make("span", columns)), make("ol.options", options.map(line))];
}

function earlierMoves(scenes, index) {
  const first = Math.max(0, index - EARLIER_MOVES);
  const line = (scene, place) => make("li", { onclick: () => jumpTo(first + place) }, `${first + place + 1}. ${capital(scene.words)}`);
  return index > 0 && [make("h3", "Before this"), make("ol.earlier", scenes.slice(first, index).map(line).reverse())];
}

function drawPanel({ scenes, scene, index, beat, hands }, chooseBeat) {
  const previous = scenes[index - 1];
  const panel = byId("panel");
  if (hands) {
    fill(panel, hands.panel(), previous?.scoring ? scoreSteps(previous, Infinity) : earlierMoves(scenes, index));
    return;
  }
  fill(
    panel,
    make("h3", scene.action ? `Move ${index + 1}` : "The end"),
    make("h2", { id: "words" }, capital(scene.words ?? "no more moves")),
    scoreSteps(scene, beat, chooseBeat),
    optionList(scene.options),
    !scene.scoring && earlierMoves(scenes, index),
  );
  const current = panel.querySelector(".steps .current");
  if (current) current.parentNode.scrollTop = current.offsetTop - current.parentNode.clientHeight + 2 * current.offsetHeight;
}

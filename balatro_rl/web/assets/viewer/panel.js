// The side panel: the move in words, the steps of its score, and what the agent weighed.

const EARLIER_MOVES = 4;

function earlierMoves(scenes, index) {
  const first = Math.max(0, index - EARLIER_MOVES);
  const line = (scene, place) => make("li", { onclick: () => jumpTo(first + place) }, `${first + place + 1}. ${capital(scene.words)}`);
  return index > 0 && [make("h3", "Before this"), make("ol.earlier", scenes.slice(first, index).map(line).reverse())];
}

function drawPanel({ scenes, scene, index, beat, player }) {
  const previous = scenes[index - 1];
  const panel = byId("panel");
  if (player) {
    fill(panel, player.panel(), previous?.scoring ? scoreSteps(previous, Infinity) : earlierMoves(scenes, index));
    return;
  }
  fill(
    panel,
    make("h3", scene.action ? `Move ${index + 1}` : "The end"),
    make("h2", { id: "words" }, capital(scene.words ?? "no more moves")),
    viewer.hooks.verdict(index) ?? valueLine(scene),
    scoreSteps(scene, beat, (chosen) => viewer.showBeat(chosen)),
    optionList(scene.options),
    !scene.scoring && earlierMoves(scenes, index),
  );
  const current = panel.querySelector(".steps .current");
  if (current) current.parentNode.scrollTop = current.offsetTop - current.parentNode.clientHeight + 2 * current.offsetHeight;
}

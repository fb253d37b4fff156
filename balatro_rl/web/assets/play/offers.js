// The buttons at the top of the page: `offers` act on the move that is on show, and `tools` on the whole game.

const goToGame = (table) => location.assign(playLink(table.session));
const dealGame = async (config, moves) => goToGame(await ask("/page/tables", { config, moves }));
const retryButton = (kind) => onceButton("Retry this seed", kind, () => dealGame(game.config, []));

async function download(path, suffix = "") {
  const href = URL.createObjectURL(await (await send(path)).blob());
  make("a", { href, download: `${viewer.story.about.seed}${suffix}.jsonl.gz` }).click();
  URL.revokeObjectURL(href);
}

function replayOffers() {
  const { story, index } = viewer;
  const disabled = index >= story.playable || story.scenes[index].state.phase === "game_over";
  const takeOver = () => dealGame(story.config, story.scenes.slice(0, index).map((scene) => scene.action));
  return onceButton("Take over", "primary", takeOver, { id: "take-over", disabled });
}

function gameOffers() {
  const { index, last, afterScore } = viewer;
  if (index === last || afterScore) return onceButton("Undo", "plain", () => game.change("undo"), { disabled: !last });
  return [
    onceButton("Play on from here", "plain", async () => goToGame(await game.ask("branch", { kept: index }))),
    make("button.primary", { onclick: () => jumpTo(last) }, "Your move"),
  ];
}

function gameTools() {
  const { seed, from_save } = viewer.story.about;
  return [
    document.referrer.startsWith(location.origin + watchLink("")) && make("button", { onclick: () => history.back() }, "Back to the replay"),
    seed && game.state.phase !== "game_over" && retryButton("plain"),
    seed && !from_save && viewer.last > 0 && onceButton("Download replay", "plain", () => download(game.path("replay"))),
  ];
}

function drawOffers() {
  fill(byId("offers"), game.session ? gameOffers() : replayOffers());
  fill(byId("tools"), review.button(), solver.button(), game.session && gameTools());
}

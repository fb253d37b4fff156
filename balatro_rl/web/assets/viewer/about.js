// The line that says what is being shown: the seed, the deck, the stake and who played.

function drawAbout({ about, scenes }) {
  const seed = make("code", { id: "seed" }, about.seed ?? "secret");
  const copy = async (click) => {
    const button = click.currentTarget;
    try {
      await navigator.clipboard.writeText(about.seed);
      fill(button, "Copied");
      setTimeout(() => fill(button, "Copy"), 1500);
    } catch {
      // Browsers keep the clipboard from pages that came over plain HTTP.
      getSelection().selectAllChildren(seed);
      toast("the seed is selected: copy it from there");
    }
  };
  const { result } = about;
  const ending = scenes.at(-1).state.phase === "game_over" ? "Lost" : "Left";
  fill(
    byId("about"),
    make("span.seed", make("small", "Seed"), seed, about.seed && make("button.small", { id: "copy", onclick: copy }, "Copy")),
    token(about.deck),
    make("span.token", about.stake),
    about.agent && make("span.token", about.agent + (about.origin === "real" ? ", in the real game" : "")),
    about.foresight && foresightToken(),
    about.depends_on_hand_order &&
      explained(make("span.token", "Depends on hand order"), () => "This line draws a hand type, whose order varies between copies of the game."),
    about.edited && explained(make("span.token", "Edited"), () => "The game was changed by other means than its moves."),
    about.from_save && make("span.token", "From a save"),
    about.rewound && explained(make("span.token", "Rewound"), () => "It was played on from an earlier move, so it enters no leaderboard."),
    result && make("span.token", { flags: { won: result.won } }, result.won ? `Won: ${goalName(about.goal)}` : `${ending} in ante ${result.ante}`),
  );
}

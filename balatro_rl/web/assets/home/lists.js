// The front page's lists. Each is asked for again and again, and redrawn when it has changed.

const LISTED_SESSIONS = 20;

function listing(headings, rows, nothing) {
  if (!rows.length) return make("p.quiet", nothing);
  const line = (tag, cells) => make("tr", cells.map((cell) => make(tag, cell)));
  return make("table", make("thead", line("th", headings)), make("tbody", rows.map((cells) => line("td", cells))));
}

function boards(wins) {
  const row = (win) => [
    win.place,
    make("code", win.seed),
    win.ante,
    figure(win.score),
    win.agent,
    make(
      "span.links",
      make("a.button.small.primary", { href: watchLink(win.file) }, "Watch"),
      make("a.button.small", { href: `/api/leaderboard/${encodeURIComponent(win.file)}`, "aria-label": "Download", title: "Download" }, "↓"),
    ),
  ];
  const titleOf = (win) => [goalName(win.goal), itemOf(win.deck).name, win.stake_name, win.origin === "real" && "real game"].filter(Boolean).join(" · ");
  const board = (title) =>
    make("div.sheet.wins", make("h3", title), listing(["#", "Seed", "Ante", "Chips", "Agent", ""], wins.filter((win) => titleOf(win) === title).map(row)));
  return [...new Set(wins.map(titleOf))].map(board);
}

// Wins that were found with foresight have boards of their own.
function leaderboards(wins) {
  const [fair, solved] = [false, true].map((foresight) => wins.filter((win) => win.foresight === foresight));
  const none = (...words) => make("p.sheet.quiet", words);
  return [
    make("h2", "Leaderboards"),
    make("div.tiles", { id: "fair" }, fair.length ? boards(fair) : none("No wins yet. ", make("code", "train"), " and ", make("code", "eval"), " put their best here.")),
    make("h2", "Solved seeds ", foresightToken()),
    make("div.tiles", { id: "solved" }, solved.length ? boards(solved) : none("None yet. Run ", make("code", "solve"), ", or press Solve this seed in a replay.")),
  ];
}

const statusToken = (text) => make("span.token", { "data-status": text }, text);

function games(found) {
  byId("games").parentNode.hidden = !found.length;
  return listing(
    ["Seed", "Deck", "Ante", "Moves", "", ""],
    found.map(({ session, about, ante, moves, status }) => [
      make("code", about.seed ?? "secret"),
      `${itemOf(about.deck).name}, ${about.stake}`,
      ante,
      moves,
      statusToken(status),
      make("span.links", make("a.button.small", { href: playLink(session) }, status === "open" ? "Continue" : "Look back")),
    ]),
  );
}

const insights = (found) =>
  listing(
    ["Agent", "Task", "Games", ""],
    found.map(({ name, agent, task, games }) => [agent, task, figure(games), make("span.links", make("a.button.small", { href: `/insights/${encodeURIComponent(name)}` }, "Read"))]),
    "Nothing yet. The command insights makes an agent's tier list.",
  );

const workers = (found) =>
  listing(
    ["Address", "Status", "Sessions", "Batched games"],
    found.map((worker) => [worker.address, statusToken(worker.answers ? "running" : "silent"), figure(worker.sessions), figure(worker.batch_games)]),
    "No engine workers. They are found through Redis.",
  );

const sessions = (found) => [
  listing(
    ["Session", "Seed", "Moves", ""],
    found.slice(0, LISTED_SESSIONS).map((each) => [
      each.session,
      make("code", each.config.seed ?? "secret"),
      each.at,
      make("a.button.small", { href: playLink(each.session) }, "Open"),
    ]),
    "No game sessions.",
  ),
  found.length > LISTED_SESSIONS && make("p.quiet", "There are more."),
];

async function keepCurrent(id, path, draw, shown) {
  if (!document.hidden) {
    const reply = await ask(path).catch((error) => error.message);
    const text = JSON.stringify(reply);
    if (text !== shown) fill(byId(id), Array.isArray(reply) ? draw(reply) : make("p.mult", capital(reply)));
    shown = text;
  }
  setTimeout(keepCurrent, REFRESH_MS, id, path, draw, shown);
}

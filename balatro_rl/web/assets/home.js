// The front page. Each list is asked for again and again, and redrawn when it has changed.

const REFRESH_MS = 2000;
const LISTED_SESSIONS = 20;

function listing(headings, rows, nothing) {
  if (!rows.length) return make("p.quiet", nothing);
  const line = (tag, cells) => make("tr", cells.map((cell) => make(tag, cell)));
  return make("table", make("thead", line("th", headings)), make("tbody", rows.map((cells) => line("td", cells))));
}

function boards(wins) {
  if (!wins.length) return make("p.sheet.quiet", "No wins yet. ", make("code", "train"), " and ", make("code", "eval"), " put their best here.");
  const row = (win) => [
    win.place,
    make("code", win.seed),
    win.ante,
    figure(win.score),
    win.agent,
    make(
      "span.links",
      make("a.button.small.primary", { href: `/watch/${encodeURIComponent(win.file)}` }, "Watch"),
      make("a.button.small", { href: `/api/leaderboard/${encodeURIComponent(win.file)}`, "aria-label": "Download", title: "Download" }, "↓"),
    ),
  ];
  const titleOf = (win) => [goalName(win.goal), itemOf(win.deck).name, win.stake_name, win.origin === "real" && "real game"].filter(Boolean).join(" · ");
  return [...new Set(wins.map(titleOf))].map((title) =>
    make("div.sheet.wins", make("h3", title), listing(["#", "Seed", "Ante", "Chips", "Agent", ""], wins.filter((win) => titleOf(win) === title).map(row))),
  );
}

const state = (text) => make("span.token", { "data-status": text }, text);

const runs = (found) =>
  listing(
    ["Run", "Status", "Steps", "Seconds", "Win rate", "Best"],
    found.map((run) => [run.name, state(run.status), figure(run.steps), figure(run.seconds), percent(run.win_rate), percent(run.best_win_rate)]),
    "No training runs in this folder.",
  );

const workers = (found) =>
  listing(
    ["Address", "Status", "Sessions", "Batched games"],
    found.map((worker) => [worker.address, state(worker.answers ? "running" : "silent"), figure(worker.sessions), figure(worker.batch_games)]),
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
  if (viewer.story) return;
  if (!document.hidden) {
    const reply = await ask(path).catch((error) => error.message);
    const text = JSON.stringify(reply);
    if (text !== shown) fill(byId(id), Array.isArray(reply) ? draw(reply) : make("p.mult", capital(reply)));
    shown = text;
  }
  setTimeout(keepCurrent, REFRESH_MS, id, path, draw, shown);
}

async function openFile(file) {
  if (!file) return;
  try {
    const story = await ask(`/page/story?${new URLSearchParams({ name: file.name })}`, file);
    byId("home").hidden = true;
    game.session = game.source = null;
    viewer.open(story);
    scrollTo(0, 0);
  } catch (error) {
    toast(error.message);
  }
  byId("file").value = "";
}

fill(byId("decks"), DATA.decks.map((key) => make("option", { value: key }, itemOf(key).name)));
fill(byId("stakes"), DATA.stakes.map((name) => make("option", name)));
byId("file").onchange = (change) => openFile(change.target.files[0]);
addEventListener("dragover", (drag) => drag.preventDefault());
addEventListener("drop", (drop) => {
  drop.preventDefault();
  openFile(drop.dataTransfer.files[0]);
});
keepCurrent("boards", "/api/leaderboard", boards);
keepCurrent("runs", "/api/runs", runs);
keepCurrent("workers", "/api/workers", workers);
keepCurrent("sessions", `/api/sessions?limit=${LISTED_SESSIONS + 1}`, sessions);

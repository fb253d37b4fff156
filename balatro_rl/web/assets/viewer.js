// Steps through a story's scenes. A play's score is built up in beats, one for each event.

const SCENE_MS = 1100;
const BEAT_MS = 320;

const viewer = {
  story: null,
  rounds: [],
  index: 0,
  beat: 0, // Past the last event, the score is whole.
  playing: false,
  timer: 0,
  // A server's page sets these.
  offers: () => [],
  hands: () => undefined,
  afterScore: undefined,

  get last() {
    return this.story.scenes.length - 1;
  },
  get beats() {
    return this.story.scenes[this.index].scoring?.length ?? 0;
  },

  open(story, index = 0, animate = false) {
    this.story = story;
    this.rounds = roundsOf(story.scenes);
    byId("viewer").hidden = false;
    byId("slider").max = this.last;
    byId("difference").hidden = !story.difference;
    fill(byId("difference"), make("b", "Shown as stored. "), `This engine does not bear the file out: ${story.difference}`);
    drawAbout(story);
    drawTimeline(this.rounds, jumpTo);
    drawCharts(story.scenes, this.rounds, jumpTo);
    this.go(index, animate);
  },

  go(index, animate = false) {
    this.index = Math.max(0, Math.min(this.last, index));
    const still = matchMedia("(prefers-reduced-motion: reduce)").matches;
    this.beat = animate && !still ? 0 : this.beats;
    if (!animate) this.afterScore = undefined;
    if (this.index === this.last) this.playing = false;
    this.draw();
    this.wait();
  },

  wait() {
    clearTimeout(this.timer);
    const later = (ms, then) => (this.timer = setTimeout(then, ms / byId("speed").value));
    if (this.beat < this.beats) {
      // A long tally hurries, as in the game.
      later(BEAT_MS * Math.min(1, 14 / this.beats), () => {
        this.beat += 1;
        this.draw();
        this.wait();
      });
    } else if (this.afterScore) later(SCENE_MS, this.afterScore);
    else if (this.playing) later(SCENE_MS, () => this.go(this.index + 1, true));
  },

  showBeat(beat) {
    clearTimeout(this.timer);
    this.playing = false;
    this.beat = Math.max(0, Math.min(this.beats, beat));
    this.draw();
  },

  toggle() {
    this.playing = !this.playing;
    if (this.playing && this.index === this.last) return this.go(0, true);
    this.draw();
    this.wait();
  },

  get moment() {
    const { scenes, about } = this.story;
    const { index } = this;
    return {
      index,
      scene: scenes[index],
      scenes,
      after: scenes[index + 1]?.state,
      beat: Math.min(this.beat, this.beats - 1),
      scored: this.beat >= this.beats,
      hands: index === this.last ? this.hands() : undefined,
      ending: index === this.last && about.result?.won,
    };
  },

  draw() {
    const { moment, index } = this;
    hideTip();
    drawStatus(moment);
    drawTable(moment);
    drawPanel(moment, (beat) => this.showBeat(beat));
    markPlace(index);
    fill(byId("offers"), this.offers());
    fill(byId("counter"), `${index} / ${this.last}`);
    fill(byId("autoplay"), this.playing ? "Pause" : "Play");
    byId("slider").value = index;
  },
};

function jumpTo(index, animate = false) {
  viewer.playing = false;
  viewer.afterScore = undefined;
  viewer.go(index, animate);
}

function jumpRound(step) {
  const place = viewer.rounds.findLastIndex((round) => round.first <= viewer.index);
  const within = step < 0 && viewer.rounds[place].first < viewer.index;
  jumpTo(viewer.rounds[within ? place : Math.max(0, place + step)]?.first ?? viewer.last);
}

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
    result && make("span.token", { flags: { won: result.won } }, result.won ? `Won: ${goalName(about.goal)}` : `${ending} in ante ${result.ante}`),
  );
}

const KEYS = {
  ArrowRight: (press) => (press.shiftKey ? jumpRound(1) : jumpTo(viewer.index + 1, true)),
  ArrowLeft: (press) => (press.shiftKey ? jumpRound(-1) : jumpTo(viewer.index - 1)),
  Home: () => jumpTo(0),
  End: () => jumpTo(viewer.last),
  ",": () => viewer.showBeat(viewer.beat - 1),
  ".": () => viewer.showBeat(viewer.beat + 1),
  " ": () => viewer.toggle(),
};

addEventListener("keydown", (press) => {
  const taken = press.target.closest(press.key === " " ? "button, select, [role=button]" : "select");
  if (!viewer.story || taken || press.ctrlKey || press.metaKey || press.altKey || !lookUp(KEYS, press.key)) return;
  press.preventDefault();
  KEYS[press.key](press);
});
addEventListener("resize", () => {
  if (!viewer.story) return;
  drawCharts(viewer.story.scenes, viewer.rounds, jumpTo);
  markPlace(viewer.index);
});
// A clicked button would keep the focus, and take the space bar from autoplay.
byId("viewer").addEventListener("click", (click) => click.detail && click.target.closest("button")?.blur());
byId("back").onclick = () => jumpTo(viewer.index - 1);
byId("forward").onclick = () => jumpTo(viewer.index + 1, true);
byId("autoplay").onclick = () => viewer.toggle();
byId("slider").oninput = (input) => jumpTo(Number(input.target.value));
if (DATA.story) viewer.open(DATA.story);

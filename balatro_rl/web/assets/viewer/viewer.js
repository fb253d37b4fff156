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
  pressed: false, // A button of the mouse, or the space bar, is down.
  afterScore: undefined, // What follows a score, in a game played by hand.
  // A server's page replaces these.
  hooks: { player: () => undefined, verdict: () => undefined, chart: () => undefined, drawn: () => undefined },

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
    const asStored = story.playable < story.scenes.length && make("b", "Shown as stored. ");
    fill(byId("difference"), asStored, `This engine does not bear the file out: ${story.difference}`);
    drawAbout(story);
    drawTimeline(this.rounds);
    drawCharts();
    this.go(index, animate);
  },

  go(index, animate = false) {
    this.index = Math.max(0, Math.min(this.last, index));
    const still = matchMedia("(prefers-reduced-motion: reduce)").matches;
    this.beat = animate && !still ? 0 : this.beats;
    if (!animate) this.afterScore = undefined;
    if (this.index === this.last) this.playing = false;
    if (DATA.story) putMoveInAddress(this.index);
    this.draw();
    this.wait();
  },

  wait() {
    clearTimeout(this.timer);
    // A button that is drawn anew while it is pressed would lose its click.
    const later = (ms, then) =>
      (this.timer = setTimeout(() => (this.pressed ? later(BEAT_MS, then) : keepingFocus(then)), ms / byId("speed").value));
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
    if (this.moment.player) return;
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
      player: index === this.last ? this.hooks.player() : undefined,
      ending: index === this.last && about.result?.won,
    };
  },

  draw() {
    const { moment, index } = this;
    hideTip();
    drawStatus(moment);
    drawTable(moment);
    drawPanel(moment);
    markPlace(index);
    const atEnd = index === this.last;
    fill(byId("counter"), !atEnd ? `${index + 1} / ${this.last}` : moment.player ? `Move ${index + 1}` : "End");
    fill(byId("autoplay"), this.playing ? "Pause" : atEnd ? "Restart" : "Play");
    byId("slider").value = index;
    this.hooks.drawn();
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

// A replay's address ends in the move on show, so that a reload or a link comes back to it.
const moveInAddress = () => Number(/^#move=(\d+)$/.exec(location.hash)?.[1] ?? 1) - 1;

function putMoveInAddress(index) {
  try {
    history.replaceState(null, "", `#move=${index + 1}`);
  } catch {
    // Safari limits how often an address may change.
  }
}

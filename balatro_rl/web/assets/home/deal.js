// The form that deals a new game.

const LONGEST_SEED = 8;

function seedProblem(seed) {
  const stray = /[^A-Za-z0-9]/u.exec(seed);
  if (stray) return `A seed has only letters and digits, and this one has "${stray[0]}".`;
  return seed.length > LONGEST_SEED ? `A seed has at most ${LONGEST_SEED} characters, and this one has ${seed.length}.` : "";
}

function showSeedProblem(problem) {
  fill(byId("seed-problem"), problem).hidden = !problem;
}

function setUpDeal() {
  const input = byId("typed-seed");
  fill(byId("decks"), DATA.decks.map((key) => make("option", { value: key }, itemOf(key).name)));
  fill(byId("stakes"), DATA.stakes.map((name) => make("option", name)));
  input.oninput = () => showSeedProblem("");
  input.form.onsubmit = (submit) => {
    input.value = input.value.trim().replaceAll("0", "O"); // As the game's seed box does.
    const problem = seedProblem(input.value);
    showSeedProblem(problem);
    if (problem) submit.preventDefault();
  };
}

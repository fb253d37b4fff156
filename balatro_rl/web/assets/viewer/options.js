// What an agent weighed, and what its figures mean.

const signedWorth = (worth) =>
  asNumber(worth).toLocaleString("en-US", { minimumFractionDigits: 2, maximumFractionDigits: 2, signDisplay: "exceptZero" });

const OPTION_FIGURES = {
  win_chance: { heading: "win", spell: percent, meaning: "the chance to win the run after it" },
  probability: { heading: "preference", spell: percent, meaning: "how likely the network is to choose it" },
  clear: { heading: "blind", spell: percent, meaning: "the chance to beat this blind after it" },
  worth: { heading: "worth", spell: signedWorth, meaning: "the agent's own rating, where higher is better" },
};

function optionList(options) {
  if (!options?.length) return [];
  const columns = Object.entries(OPTION_FIGURES).filter(([name]) => options.some((option) => option[name] !== undefined));
  const line = (option) =>
    make(
      "li",
      { "--share": option.win_chance ?? option.probability ?? option.clear ?? 0 },
      make("span.grow", capital(option.label)),
      make("small", columns.map(([name, { spell }]) => spell(option[name])).join(" · ")),
    );
  return [
    make("h3.split", "Leading options", make("span", columns.map(([, { heading }]) => heading).join(" · "))),
    make("ol.options", options.map(line)),
    make("small.meaning", columns.map(([, { heading, meaning }]) => `${capital(heading)}: ${meaning}. `)),
  ];
}

const CHANCE_TO_CLEAR = { title: "The agent's chance to beat the blind", spell: percent, meaning: "It is estimated in rounds only." };
const NETWORK_VALUE = {
  title: "The agent's value",
  spell: (value) => figure(value, 2),
  meaning: "It is the reward that the network still expects. Where only a win is rewarded, that is its chance to win.",
};

// Agents mean different things by their `value`, and their options tell which.
const valueKind = (notes) => (notes.options?.[0]?.clear === undefined ? NETWORK_VALUE : CHANCE_TO_CLEAR);

function valueLine(notes) {
  if (notes.value === undefined) return [];
  const { title, spell, meaning } = valueKind(notes);
  return explained(make("p.split.value", make("small", title), make("b", spell(notes.value))), () => meaning);
}

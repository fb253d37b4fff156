// The steps of a score, from the engine's log.

// How an event changed the score, as [text, kind] pairs.
function changesOf(events, beat) {
  const now = events[beat];
  const then = events[beat - 1];
  if (!then) return [[figure(now.chips), "chips"], [`×${figure(now.mult, 2)}`, "mult"]];
  // A boss or a deck sets the totals anew, where all else adds or multiplies.
  const sets = now.stage === "boss" || now.stage === "deck";
  const change = (name) => {
    const added = asNumber(now[name]) - asNumber(then[name]);
    return sets ? `= ${figure(now[name], 2)}` : (added > 0 ? "+" : "") + figure(added, 2);
  };
  return [
    now.chips !== then.chips && [change("chips"), "chips"],
    now.mult !== then.mult && [now.xmult ? `×${figure(now.xmult, 2)}` : change("mult"), "mult"],
    now.earned !== then.earned && [dollars(now.earned - then.earned), "money"],
  ].filter(Boolean);
}

const badges = (changes) => changes.map(([text, kind]) => make(`span.badge.${kind}`, text));

function scoreSteps(scene, beat, choose) {
  if (!scene.scoring) return [];
  if (!scene.scoring.length) return make("p.quiet", "This file's score cannot be broken into steps.");
  const step = (event, index) => {
    const card = event.joker !== undefined && event.card !== undefined && scene.state.hand[event.card];
    const aside = event.edition ? `, ${itemOf(event.edition).name}` : event.stage === "held" && ", held";
    return make(
      "li",
      { flags: { later: index > beat, current: index === beat }, onclick: () => choose?.(index) },
      make("span.grow", shortName(event.source), card && ` on ${shortName(card.key)}`, aside),
      badges(changesOf(scene.scoring, index)),
    );
  };
  return [make("h3", "Score"), make("ol.steps", scene.scoring.map(step))];
}

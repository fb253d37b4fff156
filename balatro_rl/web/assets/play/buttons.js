// Buttons that change the game.

// The usual length of a double click.
const COOL_DOWN_MS = 500;

// A reply can bring the next screen before a double click's second half, which must not press what is then
// under the pointer. So for a moment after a click, these buttons take no other.
function onceButton(label, kind, work, attributes = {}) {
  const onclick = (click) => {
    if (game.waiting || click.detail === 2) return;
    if (click.detail) {
      document.body.classList.add("cooling");
      setTimeout(() => document.body.classList.remove("cooling"), COOL_DOWN_MS);
    }
    game.enqueue(work);
  };
  return make(`button.once.${kind}`, { onclick, ...attributes }, label);
}

const moveButton = (label, kind, action, attributes) => onceButton(label, kind, () => game.move(action), attributes);

// Buttons that swap a card with a neighbour. Every tap counts, and the card stays chosen so that it can be moved on.
// `find` gives the card's place at the time, and `keep` chooses it again.
function shiftButtons(area, find, keep) {
  const cards = () => game.state[AREAS[area]];
  const fits = (step) => find() !== undefined && find() + step in cards();
  const shift = async (step) => {
    if (!fits(step)) return;
    const [from, to] = [find(), find() + step];
    await game.move({ type: "move", area, order: cards().map((_, place) => (place === from ? to : place === to ? from : place)) });
    if (!hints.hint?.plan[0].action.cards) keep(to); // A hint that has reached its play chooses its own cards.
    viewer.draw();
  };
  const button = (step, label, name) =>
    make("button.shift", { disabled: !fits(step), "aria-label": name, title: name, onclick: () => game.enqueue(() => shift(step)) }, label);
  return [button(-1, "‹", "Move left"), button(1, "›", "Move right")];
}

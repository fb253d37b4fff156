// What the player has chosen on the table: cards in hand, and one joker or consumable.

const MOST_SELECTED = 5;

const selection = {
  inHand: new Set(),
  owned: undefined, // Its `list` and `index`.
  handTypes: new Map(), // Of the selections tried in this position.

  get cards() {
    return [...this.inHand].sort((a, b) => a - b);
  },

  reset({ forced_card }) {
    this.inHand = new Set(forced_card === undefined ? [] : [forced_card]);
    this.owned = undefined;
    this.handTypes = new Map();
  },

  // Chooses the same cards again after `sort` has moved them. Face-down cards cannot be told apart.
  async keepThrough(sort) {
    const looks = () => game.state.hand.map((card) => card.key && JSON.stringify(card));
    const chosen = looks().filter((look, index) => look && this.inHand.has(index));
    await sort();
    const left = looks();
    for (const look of chosen) {
      const index = left.indexOf(look);
      this.inHand.add(index);
      left[index] = undefined;
    }
    viewer.draw();
  },

  has(list, index) {
    return list === "hand" ? this.inHand.has(index) : this.owned?.list === list && this.owned.index === index;
  },

  toggle(list, index) {
    if (list !== "hand") this.owned = this.has(list, index) ? undefined : { list, index };
    else if (this.has(list, index) && index !== game.state.forced_card) this.inHand.delete(index);
    else if (this.inHand.size < MOST_SELECTED) this.inHand.add(index);
    viewer.draw();
  },

  makeChoosable(slot, list, card, index) {
    const element = slot.firstChild;
    const chosen = this.has(list, index);
    // The table is drawn anew, so the focus, and with it the card's tip, must be given back.
    const choose = (keepsFocus) => {
      this.toggle(list, index);
      if (keepsFocus) document.querySelectorAll(`[data-list=${list}] .card`)[index].focus({ preventScroll: true });
    };
    slot.classList.toggle("raised", chosen);
    element.setAttribute("role", "button");
    element.setAttribute("aria-pressed", chosen);
    if (chosen && list !== "hand") element.dataset.explained = "in its bar";
    element.onclick = () => choose(list === "hand" && !chosen && Boolean(card.enhancement || card.edition || card.seal || card.debuff));
    element.onkeydown = (press) => {
      if (press.key !== "Enter" && press.key !== " ") return;
      press.preventDefault();
      choose(true);
    };
  },

  // The selected cards' hand type, once the server has told it.
  handType() {
    const { cards, handTypes } = this;
    if (!cards.length || game.state.phase !== "selecting_hand") return undefined;
    if (!handTypes.has(`${cards}`)) {
      handTypes.set(`${cards}`, undefined);
      const note = (reply) => {
        handTypes.set(`${cards}`, reply.type ?? "Unknown hand");
        drawStatus(viewer.moment);
      };
      // A failure shows when the move is made.
      game.ask("hand", { cards }).then(note, () => {});
    }
    return handTypes.get(`${cards}`);
  },
};

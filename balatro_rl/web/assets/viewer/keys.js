// The keyboard, the focus and the pointer.

const KEYS = {
  ArrowRight: (press) => (press.shiftKey ? jumpRound(1) : jumpTo(viewer.index + 1, true)),
  ArrowLeft: (press) => (press.shiftKey ? jumpRound(-1) : jumpTo(viewer.index - 1)),
  Home: () => jumpTo(0),
  End: () => jumpTo(viewer.last),
  ",": () => viewer.showBeat(viewer.beat - 1),
  ".": () => viewer.showBeat(viewer.beat + 1),
  " ": () => viewer.toggle(),
};

// A list that has the focus keeps ↑ and ↓, and so can still be worked by keyboard.
function onKey(press) {
  const taken = press.target.closest(press.key === " " ? "dialog, button, select:not(#speed), [role=button]" : "dialog");
  if (!viewer.story || taken || press.ctrlKey || press.metaKey || press.altKey || !lookUp(KEYS, press.key)) return;
  press.preventDefault();
  KEYS[press.key](press);
}

// The playback controls are never drawn anew, so pressing one holds nothing up.
function notePress(event) {
  const isDown = event.type === "keydown" ? event.key === " " : event.buttons === 1;
  if (event.type === "pointermove") viewer.pressed &&= isDown;
  else viewer.pressed = isDown && !event.target.closest("#transport");
}

// Gives the focus to whatever `redraw` has put in the place of the element that had it.
function keepingFocus(redraw) {
  const focused = document.activeElement;
  const root = focused.closest("[id]");
  const alike = () => {
    const place = byId(root.id);
    return [place, ...(place?.querySelectorAll("*") ?? [])].filter((element) => element?.tagName === focused.tagName && element.tabIndex >= 0);
  };
  const number = root && alike().indexOf(focused);
  redraw();
  if (!focused.isConnected && !byId("viewer").classList.contains("by-hand")) alike()[number]?.focus({ preventScroll: true });
}

// The keyboard.

const KEYS = {
  ArrowRight: (press) => (press.shiftKey ? jumpRound(1) : jumpTo(viewer.index + 1, true)),
  ArrowLeft: (press) => (press.shiftKey ? jumpRound(-1) : jumpTo(viewer.index - 1)),
  Home: () => jumpTo(0),
  End: () => jumpTo(viewer.last),
  ",": () => viewer.showBeat(viewer.beat - 1),
  ".": () => viewer.showBeat(viewer.beat + 1),
  " ": () => viewer.toggle(),
};

// A list that has the focus keeps ↑, ↓ and the space bar, and so can still be worked by keyboard.
function onKey(press) {
  const taken = press.target.closest(press.key === " " ? "dialog, button, select, [role=button]" : "dialog");
  if (!viewer.story || taken || press.ctrlKey || press.metaKey || press.altKey || !lookUp(KEYS, press.key)) return;
  press.preventDefault();
  KEYS[press.key](press);
}

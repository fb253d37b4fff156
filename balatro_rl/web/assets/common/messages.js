// What floats over a page: a message at its top, and a tip beside an element.

const TOAST_MS = 6000;

// A message that begins with a file's `name` keeps that name's own case.
function toast(message, name) {
  fill(byId("toast"), name && message.startsWith(name) ? message : capital(message)).hidden = false;
  clearTimeout(toast.timer);
  toast.timer = setTimeout(hideToast, TOAST_MS);
}

function hideToast() {
  byId("toast").hidden = true;
}

// Shows `lines()` beside an element on hover, focus or touch, unless it is marked as explained elsewhere.
function explained(element, lines) {
  const tip = byId("tip");
  const show = () => {
    if (element.dataset.explained) return;
    fill(tip, lines()).hidden = false;
    const place = element.getBoundingClientRect();
    const left = place.left + (place.width - tip.offsetWidth) / 2;
    const above = place.top - tip.offsetHeight - 8;
    tip.style.left = `${Math.max(6, Math.min(left, innerWidth - tip.offsetWidth - 6))}px`;
    tip.style.top = `${above > 6 ? above : place.bottom + 8}px`;
  };
  element.tabIndex = 0;
  for (const event of ["mouseenter", "focus"]) element.addEventListener(event, show);
  for (const event of ["mouseleave", "blur"]) element.addEventListener(event, hideTip);
  return element;
}

function hideTip() {
  byId("tip").hidden = true;
}

function foresightToken() {
  const meaning = "This line was found by searching the seed's true future, which no player can see. It counts in no fair win rate.";
  return explained(make("span.token.foresight", "Foresight"), () => meaning);
}

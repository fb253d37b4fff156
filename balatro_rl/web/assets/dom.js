// Building elements. Text only ever enters a page as text nodes.

const DATA = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const present = (children) => children.flat(3).filter((child) => child || child === 0);

function fill(element, ...children) {
  element.replaceChildren(...present(children));
  return element;
}

// `make("div.card.red", {title: "..."}, child, ...)`. The attributes may be left out.
function make(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = tag.startsWith("svg:")
    ? document.createElementNS("http://www.w3.org/2000/svg", tag.slice(4))
    : document.createElement(tag);
  element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined || value === null || value === false) continue;
    if (name === "flags") element.classList.add(...Object.keys(value).filter((flag) => value[flag]));
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  }
  return fill(element, children);
}

const asNumber = (value) => (value === "inf" ? Infinity : Number(value));

function figure(value, decimals = 0) {
  if (value === undefined || value === null) return "–";
  const number = asNumber(value);
  if (!Number.isFinite(number)) return Number.isNaN(number) ? "NaN" : "∞";
  if (Math.abs(number) >= 1e11) return number.toExponential(2).replace("+", "");
  return number.toLocaleString("en-US", { maximumFractionDigits: Math.abs(number) < 1000 ? decimals : 0 }).replace(/^-0$/, "0");
}

const percent = (share) => (share === undefined || share === null ? "–" : `${figure(share * 100, 1)}%`);
const dollars = (amount) => (amount < 0 ? `-$${figure(-amount)}` : `$${figure(amount)}`);
const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const goalName = (goal) => goal.replace(/[_:]/, " ");
const lookUp = (table, key) => (Object.hasOwn(table, key) ? table[key] : undefined);
const itemOf = (key) => lookUp(DATA.items, key) ?? { name: key ?? "Unknown", text: "" };

function toast(message) {
  const box = fill(byId("toast"), capital(message));
  box.hidden = false;
  clearTimeout(toast.timer);
  toast.timer = setTimeout(() => (box.hidden = true), 6000);
}

// Shows `lines()` beside an element on hover, focus or touch.
function explained(element, lines) {
  const tip = byId("tip");
  const show = () => {
    fill(tip, lines()).hidden = false;
    const place = element.getBoundingClientRect();
    const left = place.left + (place.width - tip.offsetWidth) / 2;
    const above = place.top - tip.offsetHeight - 8;
    tip.style.left = `${Math.max(6, Math.min(left, innerWidth - tip.offsetWidth - 6))}px`;
    const below = (element.parentNode.querySelector(":scope > .verbs") ?? element).getBoundingClientRect().bottom + 8;
    tip.style.top = `${above > 6 ? above : below}px`;
  };
  element.tabIndex = 0;
  for (const event of ["mouseenter", "focus"]) element.addEventListener(event, show);
  for (const event of ["mouseleave", "blur"]) element.addEventListener(event, hideTip);
  return element;
}

function hideTip() {
  byId("tip").hidden = true;
}
addEventListener("scroll", hideTip, { passive: true });

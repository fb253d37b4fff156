// Numbers and names, as the pages spell them.

const asNumber = (value) => (value === "inf" ? Infinity : Number(value));

function figure(value, decimals = 0) {
  if (value === undefined || value === null) return "–";
  const number = asNumber(value);
  if (!Number.isFinite(number)) return Number.isNaN(number) ? "NaN" : "∞";
  if (Math.abs(number) >= 1e11) return number.toExponential(2).replace("+", "");
  return number.toLocaleString("en-US", { maximumFractionDigits: Math.abs(number) < 1000 ? decimals : 0 }).replace(/^-0$/, "0");
}

const percent = (share) => (share === undefined || share === null ? "–" : `${figure(share * 100, 1)}%`);
const compact = (number) => number.toLocaleString("en-US", { notation: "compact" });
const dollars = (amount) => (amount < 0 ? `-$${figure(-amount)}` : `$${figure(amount)}`);
const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const goalName = (goal) => goal.replace(/[_:]/, " ");
const lookUp = (table, key) => (Object.hasOwn(table, key) ? table[key] : undefined);
const itemOf = (key) => lookUp(DATA.items, key) ?? { name: key ?? "Unknown", text: "" };

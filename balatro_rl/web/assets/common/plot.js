// The frame of a chart, and where values fall in it.

class Plot {
  constructor(width, height, [low, high]) {
    Object.assign(this, { width, height, low, high, left: 46, right: width - 8, top: 10, bottom: height - 20 });
  }

  // `share` runs from 0 at the left to 1 at the right.
  x(share) {
    return this.left + share * (this.right - this.left);
  }

  y(value) {
    return this.bottom - ((value - this.low) / (this.high - this.low || 1)) * (this.bottom - this.top);
  }

  // Of [share, value] pairs.
  curve(points) {
    return make("svg:polyline.curve", { points: points.map(([share, value]) => `${this.x(share)},${this.y(value)}`).join(" ") });
  }

  ends(first, last) {
    const y = this.height - 5;
    return [make("svg:text", { x: this.left, y }, first), make("svg:text", { x: this.right, y, "text-anchor": "end" }, last)];
  }

  // `ticks` are [value, text] pairs.
  draw(label, ticks, ...shapes) {
    const grid = ticks.map(([value, text]) => [
      make("svg:line.grid", { x1: this.left, x2: this.right, y1: this.y(value), y2: this.y(value) }),
      make("svg:text", { x: this.left - 6, y: this.y(value) + 4, "text-anchor": "end" }, text),
    ]);
    return make("svg:svg.plot", { viewBox: `0 0 ${this.width} ${this.height}`, role: "img", "aria-label": label }, grid, shapes);
  }
}

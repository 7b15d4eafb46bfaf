// SPDX-License-Identifier: Apache-2.0
// Charts with two axes.

/** @typedef {[value: number, text: string]} Tick */
/** @typedef {{low: number, high: number, ticks: Tick[], title?: string}} Axis */
/** @typedef {[x: number, y: number]} Point */

class Plot {
  /**
   * Takes the width of its parent, which must be in the document.
   * @param {HTMLElement} parent
   * @param {string} description
   * @param {number} height
   * @param {Axis} across
   * @param {Axis} up
   */
  constructor(parent, description, height, across, up) {
    const width = parent.appendChild(html("div")).clientWidth;
    const left = 14 + 7 * greatest(up.ticks.map(([, text]) => text.length));
    const [right, top, bottom] = [width - 24, 10, height - (across.title ? 40 : 24)];
    const part = (/** @type {Axis} */ axis, /** @type {number} */ value) =>
      (value - axis.low) / (axis.high - axis.low || 1);
    this.x = (/** @type {number} */ value) => left + (right - left) * part(across, value);
    this.y = (/** @type {number} */ value) => bottom - (bottom - top) * part(up, value);
    this.picture = svg("svg", {
      class: "plot",
      width,
      height,
      role: "img",
      "aria-label": description,
    });
    /** @type {HTMLElement} */ (parent.lastChild).append(this.picture);

    for (const [value, text] of up.ticks) {
      const y = this.y(value);
      this.picture.append(
        svg("line", { class: "grid", x1: left, x2: right, y1: y, y2: y }),
        svg("text", { x: left - 8, y: y + 4, "text-anchor": "end" }, text),
      );
    }
    for (const [value, text] of across.ticks) {
      this.picture.append(
        svg("text", { x: this.x(value), y: bottom + 18, "text-anchor": "middle" }, text),
      );
    }
    if (across.title)
      this.picture.append(
        svg(
          "text",
          { x: (left + right) / 2, y: height - 4, "text-anchor": "middle" },
          across.title,
        ),
      );
  }

  /**
   * @param {"curve" | "guide" | "band"} look a band is filled
   * @param {Point[]} points
   */
  line(look, points) {
    const places = points.map(([x, y]) => `${this.x(x).toFixed(1)},${this.y(y).toFixed(1)}`);
    this.picture.append(svg("polyline", { class: look, points: places.join(" ") }));
  }

  /**
   * @param {Point} point
   * @param {string} text
   */
  dot([x, y], text) {
    this.picture.append(
      svg("circle", { class: "dot", cx: this.x(x), cy: this.y(y), r: 4 }, svg("title", {}, text)),
    );
  }

  /**
   * @param {number} from
   * @param {Point} corner the upper right one
   * @param {string} kind
   * @param {string} text
   */
  bar(from, [to, value], kind, text) {
    const height = Math.max(this.y(0) - this.y(value), 1);
    const box = {
      x: this.x(from),
      y: this.y(0) - height,
      width: Math.max(this.x(to) - this.x(from) - 1, 1),
      height,
    };
    this.picture.append(
      svg("rect", { class: `mark ${familyOf(kind)}`, ...box }, svg("title", {}, text)),
    );
  }
}

/**
 * @param {number} low
 * @param {number} high
 * @param {(value: number) => string} text
 * @returns {Axis}
 */
function roundAxis(low, high, text) {
  return { low, high, ticks: ticksBetween(low, high, 5).map((value) => [value, text(value)]) };
}

/** @param {number} fraction */
function percentTick(fraction) {
  return `${countText(100 * fraction)}%`;
}

// SPDX-License-Identifier: Apache-2.0
// Paints the part of a timeline that is in sight, and finds what lies under a point.

/** @typedef {{begin: number, end: number, subject: number, calls: number, fill: number}} Block */
/** @typedef {{name: string, isHeading: boolean, blocks: Block[]}} Strip */

const stripHeight = 19;
const rulerHeight = 24;

/** @param {number[]} numbers a row as data.d.ts describes it */
function blocksOf(numbers) {
  /** @type {Block[]} */
  const blocks = [];
  for (let at = 0, latest = 0; at < numbers.length; at += 5) {
    const begin = latest + numbers[at];
    latest = begin + numbers[at + 1];
    blocks.push({
      begin: begin / 1e9,
      end: latest / 1e9,
      subject: numbers[at + 2],
      calls: numbers[at + 3],
      fill: numbers[at + 4] / 100,
    });
  }
  return blocks;
}

/**
 * The index of the first block that ends at or after a time.
 * @param {Block[]} blocks
 * @param {number} time
 */
function firstBlockAfter(blocks, time) {
  let [low, high] = [0, blocks.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (blocks[middle].end < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

class TimelineCanvas {
  /** @param {Timeline} timeline */
  constructor({ processes, subjects }) {
    this.subjects = subjects;
    /** @type {Strip[]} */
    this.strips = processes.flatMap(({ name, tracks }) => [
      { name, isHeading: true, blocks: [] },
      ...tracks.flatMap((track) =>
        track.rows.map((row, depth) => ({
          name: depth === 0 ? track.name : "",
          isHeading: false,
          blocks: blocksOf(row),
        })),
      ),
    ]);
    this.length =
      greatest(
        this.strips.map(({ blocks }) => (blocks.length > 0 ? blocks[blocks.length - 1].end : 0)),
      ) || 1e-6;
    this.from = 0;
    this.to = this.length;
    /** @type {{strip: number, block: Block} | null} */
    this.chosen = null;
    this.canvas = html("canvas");
    const spacer = html(
      "div",
      { style: `height: ${rulerHeight + this.strips.length * stripHeight}px` },
      this.canvas,
    );
    this.scroller = html(
      "div",
      { class: "timeline", tabindex: 0, role: "application", "aria-label": "Timeline" },
      spacer,
    );
  }

  get left() {
    return this.scroller.clientWidth > 600 ? 130 : 88;
  }

  /** Pixels for each second. */
  get scale() {
    return (this.scroller.clientWidth - this.left) / (this.to - this.from);
  }

  /** @param {number} x */
  timeAt(x) {
    return this.from + (x - this.left) / this.scale;
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  blockAt(x, y) {
    const strip = Math.floor((y - rulerHeight + this.scroller.scrollTop) / stripHeight);
    if (x < this.left || y < rulerHeight || !this.strips[strip]) return null;
    const { blocks } = this.strips[strip];
    const block = blocks[firstBlockAfter(blocks, this.timeAt(x - 1))];
    return block && block.begin <= this.timeAt(x + 1) ? { strip, block } : null;
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Block[]} blocks
   * @param {number} top
   * @param {string[]} colours by subject
   */
  paintBlocks(pen, blocks, top, colours) {
    const [left, scale, right, ink] = [
      this.left,
      this.scale,
      this.scroller.clientWidth,
      colourOf("on-colour"),
    ];
    let painted = 0;
    for (
      let index = firstBlockAfter(blocks, this.from);
      index < blocks.length && blocks[index].begin <= this.to;
      ++index
    ) {
      const { begin, end, subject, calls, fill } = blocks[index];
      const x = Math.max(left + (begin - this.from) * scale, left);
      const width = Math.min(left + (end - this.from) * scale, right) - x;
      if (x + width < painted) continue;
      painted = x + Math.max(width, 1);
      pen.fillStyle = colours[subject];
      pen.globalAlpha = 0.35 + 0.65 * fill;
      pen.fillRect(x, top + 1, width > 4 ? width - 1 : Math.max(width, 1), stripHeight - 2);
      pen.globalAlpha = 1;
      if (width < 30) continue;
      pen.fillStyle = ink;
      pen.fillText(
        fitted(pen, calls > 1 ? countText(calls, "call") : this.subjects[subject][0], width - 8),
        x + 4,
        top + stripHeight / 2,
      );
    }
  }

  /** @param {CanvasRenderingContext2D} pen */
  paintRuler(pen) {
    const { clientWidth: width, clientHeight: height } = this.scroller;
    pen.fillStyle = colourOf("paper");
    pen.fillRect(0, 0, width, rulerHeight);
    for (const [time, text] of timeTicks(this.from, this.to, (width - this.left) / 110)) {
      const x = Math.round(this.left + (time - this.from) * this.scale);
      pen.fillStyle = colourOf("faint");
      if (x + 4 + pen.measureText(text).width <= width) pen.fillText(text, x + 4, rulerHeight / 2);
      pen.globalAlpha = 0.2;
      pen.fillRect(x, 4, 1, height);
      pen.globalAlpha = 1;
    }
  }

  paint() {
    const { clientWidth: width, clientHeight: height, scrollTop } = this.scroller;
    const pen = penFor(this.canvas, width, height);
    const families = new Map(this.subjects.map(([, kind]) => [familyOf(kind), ""]));
    families.forEach((_, family) => families.set(family, colourOf(family)));
    const colours = this.subjects.map(([, kind]) => families.get(familyOf(kind)) || "");
    const topOf = (/** @type {number} */ strip) => rulerHeight + strip * stripHeight - scrollTop;
    for (
      let index = Math.floor(scrollTop / stripHeight);
      index < this.strips.length && topOf(index) < height;
      ++index
    ) {
      const { name, isHeading, blocks } = this.strips[index];
      pen.fillStyle = colourOf("ground");
      if (isHeading) pen.fillRect(0, topOf(index) + 1, width, stripHeight - 2);
      pen.fillStyle = colourOf(isHeading ? "ink" : "faint");
      pen.fillText(
        fitted(pen, name, (isHeading ? width : this.left) - 8),
        4,
        topOf(index) + stripHeight / 2,
      );
      this.paintBlocks(pen, blocks, topOf(index), colours);
    }
    if (this.chosen && this.chosen.block.end >= this.from) {
      const [x, end] = [this.chosen.block.begin, this.chosen.block.end].map((time) =>
        clamp(this.left + (time - this.from) * this.scale, this.left, width + 2),
      );
      pen.strokeStyle = colourOf("ink");
      pen.lineWidth = 2;
      pen.strokeRect(x, topOf(this.chosen.strip) + 1, Math.max(end - x - 1, 1), stripHeight - 2);
    }
    this.paintRuler(pen);
  }
}

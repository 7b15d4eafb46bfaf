// SPDX-License-Identifier: Apache-2.0
// The call tree as a flame graph that hangs from its root, with sampled functions beneath.

/**
 * @typedef {object} Frame
 * @property {number} id
 * @property {string} name
 * @property {string} kind
 * @property {number} calls
 * @property {number} seconds
 * @property {Frame | null} parent
 * @property {Frame[]} children the widest first
 */

const frameHeight = 23;

/**
 * @param {FlameRow[]} rows
 * @param {string} measure
 */
function framesOf(rows, measure) {
  /** @type {Map<number, Frame>} */
  const frames = new Map();
  for (const [id, parentId, name, kind, calls, host, device, cpu] of rows) {
    const seconds = measure === "Samples" ? cpu : measure === "GPU time" ? device : host;
    const parent = frames.get(parentId) || null;
    if (id !== 0 && !(parent && seconds > 0)) continue;
    const frame = { id, name, kind, calls, seconds, parent, children: [] };
    frames.set(id, frame);
    if (parent) parent.children.push(frame);
  }
  for (const frame of frames.values()) frame.children.sort((a, b) => b.seconds - a.seconds);
  return frames;
}

/** @param {Frame} frame */
function lineageOf(frame) {
  const lineage = [frame];
  while (lineage[0].parent) lineage.unshift(lineage[0].parent);
  return lineage;
}

/**
 * Those that are a pixel wide or more when `top` has the whole width.
 * @param {Frame} top
 * @param {number} width
 */
function placeFrames(top, width) {
  const places = lineageOf(top).map((frame, depth) => ({ frame, depth, left: 0, width }));
  for (let next = places.length - 1; next < places.length; ++next) {
    const { frame, depth, left, width: room } = places[next];
    // Deep stacks of a few samples would make the graph tall and say nothing.
    if (room < 24 && frame.kind === "function") continue;
    const whole = Math.max(
      frame.seconds,
      frame.children.reduce((sum, child) => sum + child.seconds, 0),
    );
    let at = left;
    for (const child of frame.children) {
      const wide = (room * child.seconds) / whole;
      if (wide >= 1.5) places.push({ frame: child, depth: depth + 1, left: at, width: wide });
      at += wide;
    }
  }
  return places;
}

class FlameGraph {
  /**
   * @param {FlameRow[]} rows
   * @param {string[]} measures
   */
  constructor(rows, measures) {
    this.rows = rows;
    this.measures = measures;
    this.frames = framesOf(rows, choiceAmong("measure", measures));
    this.graph = html("div", {
      class: "flame",
      tabindex: 0,
      role: "application",
      "aria-label": "Flame graph",
    });
    this.words = readout();
    const beside = (/** @type {number} */ step) => {
      const siblings = this.chosen.parent ? this.chosen.parent.children : [];
      return siblings[siblings.indexOf(this.chosen) + step];
    };
    onKeys(this.graph, {
      ArrowUp: () => this.choose(this.chosen.parent),
      ArrowDown: () => this.choose(this.chosen.children[0]),
      ArrowLeft: () => this.choose(beside(-1)),
      ArrowRight: () => this.choose(beside(1)),
      Enter: () => this.zoom(this.chosen),
      Escape: () => this.zoom(this.root),
    });
    this.graph.addEventListener("pointerleave", () => this.describe(this.chosen));
  }

  get root() {
    return /** @type {Frame} */ (this.frames.get(0));
  }

  /** @param {string} key of a frame's id in the address; failing that, the root */
  named(key) {
    return this.frames.get(Number(setting(key))) || this.root;
  }

  get chosen() {
    return this.named("chosen");
  }

  /** @param {Frame | null | undefined} frame */
  choose(frame) {
    if (!frame) return;
    const isShown = placeFrames(this.named("frame"), this.graph.clientWidth).some(
      (place) => place.frame === frame,
    );
    remember({ chosen: frame.id, ...(isShown ? {} : { frame: frame.id }) });
    this.draw();
  }

  /** @param {Frame} frame */
  zoom(frame) {
    remember({ frame: frame.id || "", chosen: frame.id || "" });
    this.draw();
  }

  remeasure() {
    this.frames = framesOf(this.rows, choiceAmong("measure", this.measures));
    this.draw();
  }

  /** @param {Frame} frame */
  describe(frame) {
    const details = [
      timeText(frame.seconds),
      shareText(frame.seconds / this.root.seconds),
      frame.calls > 0 && countText(frame.calls, "call"),
    ];
    this.words.replaceChildren(
      html("strong", {}, frame.name),
      html("br"),
      [frame.id > 0 && frame.kind, ...details].filter(Boolean).join(" · "),
    );
  }

  draw() {
    const [matches, chosen] = [matcherFor("frames"), this.chosen];
    const places = placeFrames(this.named("frame"), this.graph.clientWidth);
    this.graph.style.height = `${(greatest(places.map((place) => place.depth)) + 1) * frameHeight}px`;
    this.graph.replaceChildren(
      ...places.map(({ frame, depth, left, width }) => {
        const looks = [
          familyOf(frame.kind),
          frame === chosen && frame.id > 0 && "chosen",
          !matches(frame.name) && "dim",
        ];
        const box = html(
          "div",
          {
            class: looks.filter(Boolean).join(" "),
            style: `left: ${left}px; top: ${depth * frameHeight}px; width: ${width - 1}px`,
          },
          width > 28 && frame.name,
        );
        box.addEventListener("click", () => this.zoom(frame));
        box.addEventListener("pointerenter", () => this.describe(frame));
        return box;
      }),
    );
    this.describe(chosen);
  }
}

/** @param {Run} run */
function showFlame(run) {
  const [, , , , , , device, cpu] = run.flame[0];
  const measures = [
    ...(cpu > 0 ? ["Samples"] : []),
    ...(device > 0 ? ["GPU time"] : []),
    "Host time",
  ];
  const flame = new FlameGraph(run.flame, measures);
  const kinds = new Set(run.flame.slice(1).map((row) => familyOf(row[3])));
  const keys = [
    ["region", "region"],
    ["kernel", "kernel"],
    ["copy", "copy"],
    ["fence", "fence"],
    ["mpi", "MPI"],
    ["function", "sampled function"],
  ];
  addCard(
    "Flame graph",
    html(
      "div",
      { class: "tools" },
      searchBox("frames", "Highlight", () => flame.draw()),
      ...choiceButtons("measure", measures, () => flame.remeasure()),
      button("Zoom out", () => flame.zoom(flame.root)),
    ),
    flame.words,
    flame.graph,
    html(
      "div",
      { class: "legend note" },
      ...keys.filter(([kind]) => kinds.has(kind)).map(([kind, name]) => keyed(kind, name)),
    ),
    note(
      "Click a frame to zoom in. Arrow keys move, Enter zooms in and Escape zooms out. ",
      cpu > 0
        ? "Samples count the CPU time of all threads."
        : html(
            "span",
            {},
            "For the functions inside, record with ",
            html("code", {}, "quern run --sample"),
            ".",
          ),
    ),
  );
  flame.draw();
}

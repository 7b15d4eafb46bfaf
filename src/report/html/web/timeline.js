// SPDX-License-Identifier: Apache-2.0
// The timeline's controls, with the critical path and the causes of waiting beneath it.

class TimelineView extends TimelineCanvas {
  /** @param {Timeline} timeline */
  constructor(timeline) {
    super(timeline);
    this.words = readout();
    this.saveTimer = 0;
    this.scroller.addEventListener("scroll", () => this.paint());
    onKeys(this.scroller, {
      "+": () => this.zoom(0.5),
      "=": () => this.zoom(0.5),
      w: () => this.zoom(0.5),
      "-": () => this.zoom(2),
      s: () => this.zoom(2),
      a: () => this.pan(-0.25 * (this.to - this.from)),
      d: () => this.pan(0.25 * (this.to - this.from)),
      ArrowLeft: () => this.stepAlong(-1),
      ArrowRight: () => this.stepAlong(1),
      ArrowUp: () => this.stepAcross(-1),
      ArrowDown: () => this.stepAcross(1),
      Enter: () => this.fitChosen(),
      Escape: () => this.show(0, this.length),
    });
    this.followPointer();
  }

  followPointer() {
    this.canvas.addEventListener("pointerdown", (event) =>
      this.canvas.setPointerCapture(event.pointerId),
    );
    this.canvas.addEventListener("pointermove", (event) => {
      if (event.buttons === 1) this.pan(-event.movementX / this.scale);
      else this.choose(this.blockAt(event.offsetX, event.offsetY));
    });
    this.canvas.addEventListener("click", (event) =>
      this.choose(this.blockAt(event.offsetX, event.offsetY)),
    );
    this.canvas.addEventListener("dblclick", () => this.fitChosen());
    this.canvas.addEventListener(
      "wheel",
      (event) => {
        if (event.ctrlKey || event.metaKey)
          this.zoom(2 ** clamp(event.deltaY / 100, -1, 1), this.timeAt(event.offsetX));
        else if (Math.abs(event.deltaX) > Math.abs(event.deltaY))
          this.pan(event.deltaX / this.scale);
        else return;
        event.preventDefault();
      },
      { passive: false },
    );
  }

  /**
   * @param {number} from
   * @param {number} to
   */
  show(from, to) {
    const span = clamp(to - from, 1e-7, this.length);
    this.from = clamp(from, 0, this.length - span);
    this.to = this.from + span;
    this.paint();
    // Browsers refuse a new address at every frame.
    clearTimeout(this.saveTimer);
    const isWhole = span === this.length;
    this.saveTimer = setTimeout(
      () =>
        remember({
          from: isWhole ? "" : this.from.toFixed(9),
          to: isWhole ? "" : this.to.toFixed(9),
        }),
      100,
    );
  }

  /** @param {number} seconds */
  pan(seconds) {
    this.show(this.from + seconds, this.to + seconds);
  }

  /**
   * @param {number} factor
   * @param {number} around the time that stays in its place
   */
  zoom(factor, around = (this.from + this.to) / 2) {
    this.show(around - (around - this.from) * factor, around + (this.to - around) * factor);
  }

  fitChosen() {
    if (!this.chosen) return;
    const { begin, end } = this.chosen.block;
    this.show(begin - 0.05 * (end - begin), end + 0.05 * (end - begin));
  }

  /** @param {{strip: number, block: Block} | null} chosen */
  choose(chosen) {
    this.chosen = chosen;
    this.paint();
    if (!chosen) {
      this.words.replaceChildren(note("Point at a call, or use the arrow keys."));
      return;
    }
    const { begin, end, subject, calls } = chosen.block;
    const [name, kind] = this.subjects[subject];
    this.words.replaceChildren(
      html("strong", {}, calls > 1 ? `${countText(calls, "call")}; the longest is ${name}` : name),
      html("br"),
      `${kind} · ${timeText(end - begin)} · from ${begin.toFixed(6)} s`,
    );
  }

  /**
   * Chooses a block, and brings it into sight.
   * @param {number} strip
   * @param {number} index
   */
  reach(strip, index) {
    const { blocks } = this.strips[strip];
    const block = blocks[clamp(index, 0, blocks.length - 1)];
    const lowest = rulerHeight + (strip + 1) * stripHeight - this.scroller.clientHeight;
    this.scroller.scrollTop = clamp(this.scroller.scrollTop, lowest, (strip - 1) * stripHeight);
    if (block.end < this.from || block.begin > this.to)
      this.pan(block.begin - (this.from + this.to) / 2);
    this.choose({ strip, block });
  }

  /** @param {number} step */
  stepAlong(step) {
    if (this.chosen)
      this.reach(
        this.chosen.strip,
        this.strips[this.chosen.strip].blocks.indexOf(this.chosen.block) + step,
      );
    else this.stepAcross(1);
  }

  /** @param {number} step */
  stepAcross(step) {
    let strip = this.chosen ? this.chosen.strip + step : 0;
    while (this.strips[strip] && this.strips[strip].blocks.length === 0)
      strip += this.chosen ? step : 1;
    const time = Math.max(this.chosen ? this.chosen.block.begin : 0, this.from);
    if (this.strips[strip]) this.reach(strip, firstBlockAfter(this.strips[strip].blocks, time));
  }
}

/**
 * @param {string} title
 * @param {Site[]} sites
 */
function sitesTable(title, sites) {
  /** @type {Column<Site>} */
  const rank = { title: "rank", cell: (site) => String(site.rank) };
  return plainTable(
    [
      {
        title: "name",
        cell: (site) => keyed(site.kind || "outside", site.name + (site.on_gpu ? " (on the GPU)" : "")),
      },
      ...(sites.some((site) => site.rank > 0) ? [rank] : []),
      { title, cell: (site) => timeText(site.total_s || site.waiting_s || 0) },
      {
        title: "share",
        cell: (site) => site.share !== null && meter(site.share, site.kind || "outside"),
      },
    ],
    sites,
  );
}

/** @param {Timeline} timeline */
function showTimeline(timeline) {
  const {
    calls,
    resolution_s,
    processes_left_out,
    tracks_left_out,
    critical_path,
    wait_causes,
  } = timeline;
  const view = new TimelineView(timeline);
  const isCut = resolution_s > 0 || processes_left_out + tracks_left_out > 0;
  addCard(
    "Timeline",
    html(
      "div",
      { class: "tools" },
      button("Zoom in", () => view.zoom(0.5)),
      button("Zoom out", () => view.zoom(2)),
      button("Whole run", () => view.show(0, view.length)),
    ),
    view.scroller,
    view.words,
    note(
      "Drag to move, and zoom with Ctrl and the wheel or with a double click. By keyboard: W and S zoom, A and D move, Enter fits the chosen call and Escape the run.",
    ),
    isCut &&
      note(
        resolution_s > 0 &&
          `Of the ${countText(calls, "call")}, neighbours within ${timeText(resolution_s)} share a block. `,
        processes_left_out > 0 &&
          `${countText(processes_left_out, "process|processes")} with less of the critical path did not fit; --rank chooses others. `,
        tracks_left_out > 0 &&
          `${countText(tracks_left_out, "thread or stream|threads or streams")} did not fit. `,
        "For every event: ",
        html("code", {}, "quern export --format perfetto"),
      ),
  );
  view.show(Number(setting("from")) || 0, Number(setting("to")) || view.length);
  view.choose(null);
  const cards = [];
  if (critical_path.length > 0)
    cards.push(
      addCard(
        "What set the run's length",
        sitesTable("on the critical path", critical_path),
      ),
    );
  if (wait_causes.length > 0)
    cards.push(
      addCard("What made other ranks wait", sitesTable("waiting caused", wait_causes)),
    );
  if (cards.length > 1) cards.forEach((card) => card.classList.add("half"));
}

// SPDX-License-Identifier: Apache-2.0
// Each space's memory over time, and the Views that were alive at its peak.

/**
 * @param {HTMLElement} parent
 * @param {Space} space
 */
function addMemoryPlot(parent, { largest_process, space }) {
  const { series_bytes, period_s, peak_bytes, peak_at_s } = largest_process;
  const end = series_bytes.length * period_s;
  const power = clamp(Math.floor(Math.log2(peak_bytes) / 10), 0, 5);
  const unit = sizeText(1024 ** power).split(" ")[1];
  const up = roundAxis(
    0,
    (1.08 * peak_bytes) / 1024 ** power,
    (value) => `${countText(value)} ${unit}`,
  );
  const plot = new Plot(
    parent,
    `${space} memory over time`,
    220,
    { low: 0, high: end, ticks: timeTicks(0, end, parent.clientWidth / 110) },
    up,
  );
  /** @type {Point[]} */
  const steps = series_bytes.flatMap((bytes, index) =>
    [index, index + 1].map(
      (edge) => /** @type {Point} */ ([edge * period_s, bytes / 1024 ** power]),
    ),
  );
  plot.line("band", [[0, 0], ...steps, [end, 0]]);
  plot.line("curve", steps);
  plot.dot(
    [Math.min(peak_at_s, end), peak_bytes / 1024 ** power],
    `Peak: ${sizeText(peak_bytes)} at ${timeText(peak_at_s)}`,
  );
}

/**
 * @param {Space} space
 * @returns {Column<KokkosView>[]}
 */
function viewColumns(space) {
  /**
   * @param {string} title
   * @param {(view: KokkosView) => number} bytes
   * @param {boolean} roomy
   * @returns {Column<KokkosView>}
   */
  const size = (title, bytes, roomy) => ({
    title,
    roomy,
    order: bytes,
    cell: (view) => (bytes(view) > 0 ? sizeText(bytes(view)) : "–"),
  });
  return [
    { title: "View", order: (view) => view.label.toLowerCase(), cell: (view) => view.label },
    size("at the peak", (view) => view.at_largest_peak_bytes, false),
    {
      title: "share",
      roomy: true,
      cell: (view) => meter(view.at_largest_peak_bytes / space.largest_process.peak_bytes, "kernel"),
    },
    {
      title: "allocations",
      order: (view) => view.allocations,
      cell: (view) => countText(view.allocations),
    },
    size("allocated in all", (view) => view.allocated_bytes, true),
    ...(space.views.some((view) => view.never_freed_bytes > 0)
      ? [size("never freed", (view) => view.never_freed_bytes, true)]
      : []),
    {
      title: "set-up time",
      roomy: true,
      order: (view) => view.setup_s,
      cell: (view) => timeText(view.setup_s || null),
    },
  ];
}

/** @param {Run} run */
function showMemory(run) {
  run.memory.forEach((space, index) => {
    const { peak_bytes, peak_at_s, series_bytes } = space.largest_process;
    const card = addCard(
      `${space.space} memory`,
      figures([
        ["Peak", sizeText(peak_bytes)],
        ["Reached at", timeText(peak_at_s)],
        ["Allocations", countText(space.allocations)],
      ]),
    );
    if (series_bytes.length > 0 && peak_bytes > 0) addMemoryPlot(card, space);
    const table = new SortedTable(`views${index}`, viewColumns(space), () => space.views);
    table.limit = 15;
    table.refresh();
    card.append(...table.parts);
    for (const { label, needless_at_peak_bytes: bytes } of space.views) {
      if (bytes > 0.01 * peak_bytes)
        card.append(note(`Of the peak, ${sizeText(bytes)} is a second copy of the data in ${label}.`));
    }
    if (space.processes > 1)
      card.append(
        note(
          `The curve and the peak are of the greatest of ${countText(space.processes, "process|processes")}. The rest is summed over all.`,
        ),
      );
    if (space.view_count > space.views.length)
      card.append(
        note(
          `These are ${countText(space.views.length)} of ${countText(space.view_count, "View")}; --json has all.`,
        ),
      );
  });
}

// SPDX-License-Identifier: Apache-2.0
// The table of kernels, copies, fences and MPI calls, with each one's durations.

/**
 * Of the GPUs' time for what ran on one, and else of the host's.
 * @param {Call} call
 */
function shareOf(call) {
  return call.device_share === undefined ? call.share : call.device_share;
}

/** @param {Call} call */
function timeOf(call) {
  return call.device_s === undefined ? call.total_s : call.device_s;
}

/** @param {Call} call */
function sparkline({ durations: { calls }, kind }) {
  const [width, height, most] = [96, 18, greatest(calls)];
  const step = width / calls.length;
  const bars = calls.map((count, index) => {
    const tall = Math.max((height * count) / most, 1);
    return count > 0
      ? `M${(index * step).toFixed(1)} ${height}v${-tall.toFixed(1)}h${Math.min(step - 1, 8).toFixed(1)}V${height}z`
      : "";
  });
  return svg(
    "svg",
    { width, height, "aria-hidden": "true" },
    svg("path", { class: `mark ${familyOf(kind)}`, d: bars.join("") }),
  );
}

/**
 * @param {Run} run
 * @returns {Column<Call>[]}
 */
function callColumns(run) {
  /** @type {(title: string, seconds: (call: Call) => number) => Column<Call>} */
  const duration = (title, seconds) => ({
    title,
    roomy: true,
    order: seconds,
    cell: (call) => timeText(call.calls > 0 ? seconds(call) : null),
  });
  /** @type {Column<Call>} */
  const launch = {
    title: "on the host",
    roomy: true,
    order: (call) => call.total_s,
    cell: (call) => timeText(call.total_s),
  };
  return [
    {
      title: "name",
      order: (call) => call.name.toLowerCase(),
      cell: (call) => keyed(call.kind, call.name + (call.unfinished > 0 ? " (unfinished)" : "")),
    },
    { title: "time", order: timeOf, cell: (call) => timeText(timeOf(call)) },
    {
      title: "share",
      order: (call) => shareOf(call),
      cell: (call) => meter(shareOf(call), call.kind),
    },
    ...(run.gpu ? [launch] : []),
    { title: "calls", order: (call) => call.calls, cell: (call) => countText(call.calls) },
    duration("median", (call) => call.device_median_s || call.median_s),
    duration("p99", (call) => call.durations.p99_s),
    { title: "durations", roomy: true, cell: (call) => call.calls > 1 && sparkline(call) },
  ];
}

/**
 * @param {HTMLElement} parent
 * @param {Call} call
 */
function addHistogram(parent, { durations: { from_s, to_s, calls }, kind }) {
  const edge = (/** @type {number} */ bin) =>
    timeText(from_s * (to_s / from_s) ** (bin / calls.length));
  const steps = Math.min(parent.clientWidth > 600 ? 6 : 3, calls.length);
  /** @type {Tick[]} */
  const ticks = Array.from({ length: steps + 1 }, (_, step) => [
    (step * calls.length) / steps,
    edge((step * calls.length) / steps),
  ]);
  const up = roundAxis(0, Math.max(greatest(calls), 5), countText);
  const plot = new Plot(
    parent,
    "Calls by their duration",
    160,
    { low: 0, high: calls.length, ticks },
    up,
  );
  calls.forEach((count, bin) => {
    if (count > 0)
      plot.bar(
        bin,
        [bin + 1, count],
        kind,
        `${countText(count, "call")} of ${edge(bin)} to ${edge(bin + 1)}`,
      );
  });
}

/**
 * @param {Call} call
 * @param {Run} run
 */
function callDetails(call, run) {
  /** @type {[Child, string][]} */
  const all = Object.entries(run.call_figures)
    .filter(([key]) => key in call)
    .map(([key, { title, unit, meaning }]) => [
      html("span", { title: meaning }, title),
      figureText(unit, Number(call[key])),
    ]);
  const places = call.sites.map(({ place, total_s }) =>
    call.sites.length > 1 ? `${place} (about ${timeText(total_s)})` : place,
  );
  const cell = html(
    "td",
    { colspan: 8 },
    html("p", {}, html("code", {}, call.label || call.name)),
    places.length > 0 && note(`Launched from ${places.join(", ")}`),
    figures([
      ["kind", call.kind],
      ...all,
      !!call.bytes &&
        call.kind === "copy" && ["bandwidth", bandwidthText(call.bytes / timeOf(call))],
    ]),
  );
  // It has a width only once it is in the document.
  if (call.durations.calls.length > 0) queueMicrotask(() => addHistogram(cell, call));
  return html("tr", { class: "details" }, cell);
}

/** @param {Run} run */
function showKernels(run) {
  /** @type {Record<string, string>} */
  const groups = { kernel: "Kernels", copy: "Copies", fence: "Fences", mpi: "MPI" };
  const groupOf = (/** @type {Call} */ call) => groups[familyOf(call.kind)];
  const choices = [
    "All",
    ...Object.values(groups).filter((group) => run.calls.some((call) => groupOf(call) === group)),
  ];
  const columns = callColumns(run);
  const rows = () => {
    const [matches, group] = [matcherFor("find"), choiceAmong("kind", choices)];
    return run.calls.filter(
      (call) =>
        (group === "All" || groupOf(call) === group) &&
        matches(`${call.name}\n${call.label || ""}`),
    );
  };
  const table = new SortedTable("sort", columns, rows, (call) => {
    const row = tableRow(columns, call);
    const number = String(run.calls.indexOf(call));
    const opener = html(
      "button",
      { type: "button", "aria-expanded": String(setting("open") === number) },
      row.cells[0].firstChild,
    );
    row.cells[0].append(opener);
    row.addEventListener("click", () => {
      const place = Array.from(table.table.querySelectorAll("[aria-expanded]")).indexOf(opener);
      remember({ open: setting("open") === number ? "" : number });
      table.refresh();
      /** @type {HTMLElement} */ (table.table.querySelectorAll("[aria-expanded]")[place]).focus();
    });
    return setting("open") === number ? [row, callDetails(call, run)] : [row];
  });
  const refresh = () => table.refresh();
  addCard(
    "Kernels, copies, fences and MPI calls",
    html(
      "div",
      { class: "tools" },
      searchBox("find", "Search", refresh),
      ...(choices.length > 2 ? choiceButtons("kind", choices, refresh) : []),
    ),
    ...table.parts,
    note(
      "Choose a row for its histogram. A share counts each moment once, so it leaves out what is nested inside. ",
      run.gpu && "Of work on a GPU, the time, share and histogram are those there. ",
      run.call_count > run.calls.length &&
        `These are the costliest ${countText(run.calls.length)} of ${countText(run.call_count)}; --json has all.`,
    ),
  );
}

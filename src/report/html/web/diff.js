// SPDX-License-Identifier: Apache-2.0
// The page of `quern diff`.

/** @param {string} verdict */
function toneOf(verdict) {
  if (["slower", "removed", "failed"].includes(verdict)) return "bad";
  return ["faster", "passed"].includes(verdict) ? "good" : "faint";
}

/** @param {string} basis which calls a time is of; the note beneath the table explains the mark */
function markOf(basis) {
  return basis === "total" ? " ‡" : "";
}

/**
 * A change and its interval on a scale that all rows share.
 * @param {Change} change
 * @param {number} reach the logarithm of the ratio at either end
 * @param {number | null} limit of the gate
 */
function whisker({ ratio, low, high, verdict }, reach, limit) {
  const [width, height] = [220, 20];
  const x = (/** @type {number} */ value) =>
    width / 2 + (width / 2 - 5) * clamp(Math.log(value) / reach, -1, 1);
  const upright = (/** @type {string} */ look, /** @type {number} */ value) =>
    svg("line", { class: look, x1: x(value), x2: x(value), y1: 0, y2: height });
  const look = `mark ${toneOf(verdict)}`;
  return svg(
    "svg",
    { width, height, "aria-hidden": "true" },
    upright("grid", 1),
    limit !== null && upright("guide", 1 + limit),
    low !== null &&
      high !== null &&
      svg("rect", { class: look, x: x(low), y: 9, width: x(high) - x(low), height: 2 }),
    ratio !== null && svg("circle", { class: look, cx: x(ratio), cy: 10, r: 4 }),
  );
}

/**
 * @param {Comparison} comparison
 * @returns {Column<Change>[]}
 */
function changeColumns({ changes, gate }) {
  const limit = gate && gate.fail_over;
  const reach = clamp(
    1.3 * greatest([limit || 0, ...changes.map(({ ratio }) => Math.abs(Math.log(ratio || 1)))]),
    0.05,
    2,
  );
  /** @type {(title: string, seconds: (change: Change) => number | null) => Column<Change>} */
  const call = (title, seconds) => ({
    title,
    roomy: true,
    order: (change) => seconds(change) || 0,
    cell: (change) => timeText(seconds(change)) + markOf(change.basis),
  });
  return [
    {
      title: "name",
      order: (change) => change.name.toLowerCase(),
      cell: (change) => keyed(change.kind, change.name),
    },
    { title: "verdict", cell: ({ verdict }) => html("span", { class: toneOf(verdict) }, verdict) },
    {
      title: "change",
      order: ({ ratio }) => ratio || 1,
      cell: ({ ratio }) => (ratio === null ? "" : changeText(ratio)),
    },
    { title: "", roomy: true, cell: (change) => whisker(change, reach, limit) },
    {
      title: "interval",
      roomy: true,
      cell: ({ low, high }) =>
        low === null || high === null ? "" : `${changeText(low)} to ${changeText(high)}`,
    },
    call("base", (change) => change.base_s),
    call("new", (change) => change.new_s),
    {
      title: "share",
      roomy: true,
      order: (change) => change.share,
      cell: (change) => shareText(change.share),
    },
  ];
}

/** @param {CountChange[]} counts */
function countsTable(counts) {
  const amount = (/** @type {CountChange} */ count, /** @type {number} */ value) =>
    figureText(count.unit, value);
  return new SortedTable(
    "counts",
    [
      { title: "of", cell: (count) => count.subject },
      { title: "measure", cell: (count) => count.measure.replace(/_/g, " ") },
      {
        title: "change",
        cell: (count) =>
          (count.new > count.base ? "+" : "−") + amount(count, Math.abs(count.new - count.base)),
      },
      { title: "base", roomy: true, cell: (count) => amount(count, count.base) },
      { title: "new", roomy: true, cell: (count) => amount(count, count.new) },
    ],
    () => counts,
  );
}

/** @param {Comparison} comparison */
function showComparison(comparison) {
  const { changes, counts, gate, sentences, warnings } = comparison;
  addCaveats(warnings.map((warning) => warning.message));
  const tallied = changes.filter(({ judged }) => judged);
  const tally = ["slower", "faster", "same", "unsure", "added", "removed"].map((verdict) => {
    const count = tallied.filter((change) => change.verdict === verdict).length;
    return (
      (count > 0 || verdict === "slower") &&
      /** @type {[string, string]} */ ([verdict, countText(count)])
    );
  });
  addCard(
    "Verdict",
    ...sentences.map((text, index) =>
      html("p", { class: gate && index === 0 ? `verdict ${toneOf(gate.outcome)}` : null }, text),
    ),
    figures(tally),
  );
  const table = new SortedTable("sort", changeColumns(comparison), () => {
    const matches = matcherFor("find");
    return changes.filter(({ name }) => matches(name));
  });
  addCard(
    "Times",
    html(
      "div",
      { class: "tools" },
      searchBox("find", "Search", () => table.refresh()),
    ),
    ...table.parts,
    note(
      "Times are of the mean call. ",
      comparison.history && "The base is what the history predicts for the machine as it was. ",
      changes.some((change) => change.basis === "total") &&
        "‡ All calls of an execution, since there are now fewer and longer ones. ",
      gate && gate.fail_over !== null && "The dashed line is the gate's limit.",
    ),
  );
  if (counts.length > 0)
    addCard("Counts that changed, in one execution", ...countsTable(counts).parts);
}

// SPDX-License-Identifier: Apache-2.0
// The page of `quern scaling`.

/** @param {ScalingRun} run */
function workersOf(run) {
  return run.ranks * run.threads;
}

/**
 * @param {HTMLElement} card
 * @param {ScalingRun[]} runs
 * @param {(run: ScalingRun) => number} measured
 * @param {(run: ScalingRun) => number} ideal
 * @param {(value: number) => string} text
 */
function addScalingPlot(card, runs, measured, ideal, text) {
  const place = (/** @type {ScalingRun} */ run) => Math.log2(workersOf(run));
  const [low, high] = [place(runs[0]), place(runs[runs.length - 1])];
  /** @type {Axis} */
  const across = {
    low,
    high,
    ticks: runs.map((run) => [place(run), countText(workersOf(run))]),
    title: "ranks times threads",
  };
  const plot = new Plot(
    card,
    card.children[0].textContent || "",
    240,
    across,
    roundAxis(0, 1.05 * greatest([...runs.map(measured), ...runs.map(ideal)]), text),
  );
  plot.line(
    "guide",
    runs.map((run) => [place(run), ideal(run)]),
  );
  plot.line(
    "curve",
    runs.map((run) => [place(run), measured(run)]),
  );
  for (const run of runs)
    plot.dot([place(run), measured(run)], `${run.run}: ${text(measured(run))}`);
}

/**
 * @param {ScalingRun[]} runs
 * @returns {Column<ScalingPart>[]}
 */
function partColumns(runs) {
  const last = runs.length - 1;
  /** @type {(index: number) => Column<ScalingPart>} */
  const time = (index) => ({
    title: `on ${workersOf(runs[index])}`,
    roomy: true,
    cell: (part) => timeText(part.times_s[index]),
  });
  const efficiency = (/** @type {ScalingPart} */ part) => part.efficiencies[last];
  return [
    {
      title: "name",
      order: (part) => part.name.toLowerCase(),
      cell: (part) => keyed(part.kind, part.name),
    },
    { title: "lost", order: (part) => part.lost_s, cell: (part) => timeText(part.lost_s) },
    { title: "share", cell: (part) => meter(part.lost_s / runs[last].time_s, part.kind) },
    time(0),
    time(last),
    {
      title: "efficiency",
      roomy: true,
      order: (part) => efficiency(part) || 0,
      cell: (part) => (efficiency(part) === null ? "–" : shareText(Number(efficiency(part)))),
    },
    {
      title: "stops scaling",
      roomy: true,
      cell: ({ stops_at }) => (stops_at === null ? "" : `at ${countText(stops_at)}`),
    },
  ];
}

/** @param {Scaling} scaling */
function showScaling({ runs, parts, scaling }) {
  const [speedup, efficiency] = [addCard("Speed-up"), addCard("Efficiency")];
  [speedup, efficiency].forEach((card) => card.classList.add("half"));
  addScalingPlot(
    speedup,
    runs,
    (run) => run.speedup,
    (run) => workersOf(run) / workersOf(runs[0]),
    (value) => `${countText(value)}×`,
  );
  addScalingPlot(
    efficiency,
    runs,
    (run) => run.efficiency,
    () => 1,
    percentTick,
  );

  /** @type {(title: string, key: keyof Efficiency) => Column<ScalingRun>} */
  const factor = (title, key) => ({
    title,
    roomy: true,
    cell: ({ pop }) => pop && shareText(pop[key]),
  });
  addCard(
    "Runs",
    plainTable(
      [
        { title: "run", cell: (run) => run.run + (run.complete ? "" : " (incomplete)") },
        { title: "ranks", cell: (run) => countText(run.ranks) },
        { title: "threads", roomy: true, cell: (run) => countText(run.threads) },
        { title: "time", cell: (run) => timeText(run.time_s) },
        { title: "speed-up", roomy: true, cell: (run) => run.speedup.toFixed(2) },
        { title: "efficiency", cell: (run) => meter(run.efficiency, "kernel") },
        ...(runs.some((run) => run.pop)
          ? [factor("balance", "load_balance"), factor("communication", "communication")]
          : []),
      ],
      runs,
    ),
    note(
      "Time is the slowest rank's, without MPI's start and end. Dashed lines are ideal. ",
      scaling === "weak"
        ? "Work is taken to grow with ranks times threads."
        : html(
            "span",
            {},
            "The work is taken to be the same in all; if it grows, use ",
            html("code", {}, "--weak"),
            ".",
          ),
    ),
  );

  const last = runs[runs.length - 1];
  const losing = parts.filter((part) => part.lost_s >= 0.001 * last.time_s);
  if (losing.length === 0) return;
  addCard(
    `Where the run on ${countText(workersOf(last))} loses time`,
    ...new SortedTable("sort", partColumns(runs), () => losing).parts,
    note(
      "Times are the mean of the ranks. A part stops scaling where more ranks or threads bring under half the gain that they should.",
    ),
  );
}

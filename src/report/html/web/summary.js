// SPDX-License-Identifier: Apache-2.0
// The first view: where the time went, and what to change.

/**
 * @param {[kind: string, name: string, seconds: number][]} parts
 * @param {number} whole
 */
function splitBar(parts, whole) {
  const shown = parts.filter(([, , seconds]) => seconds >= 0.0005 * whole);
  const pieces = shown.map(([kind, name, seconds]) =>
    html("span", {
      class: familyOf(kind),
      style: `flex: ${seconds / whole}`,
      title: `${name}: ${timeText(seconds)}`,
    }),
  );
  const keys = shown.map(([kind, name, seconds]) =>
    keyed(kind, `${name} ${shareText(seconds / whole)}`),
  );
  return [html("div", { class: "split" }, ...pieces), html("div", { class: "legend" }, ...keys)];
}

/** @param {Run} run */
function addTimeCard({ wall_s, time, gpu, memory, ranks, steps }) {
  const card = addCard(
    "Where the time went",
    figures([
      ["Wall time", timeText(wall_s)],
      gpu
        ? ["GPU busy", shareText(gpu.busy_s / gpu.wall_s)]
        : ["In kernels", shareText(time.kernels_s / time.total_s)],
      ranks &&
        ranks.efficiency && [
          ranks.job ? `Efficiency of job ${ranks.job.number}` : "Parallel efficiency",
          shareText(ranks.efficiency.parallel),
        ],
      ...memory
        .slice()
        .sort((a, b) => b.largest_process.peak_bytes - a.largest_process.peak_bytes)
        .slice(0, 2)
        .map(
          (space) =>
            /** @type {[string, string]} */ ([
              `Peak ${space.space} memory`,
              sizeText(space.largest_process.peak_bytes),
            ]),
        ),
    ]),
  );
  if (gpu) {
    const causes = gpu.idle
      .slice(0, 3)
      .map((cause) => `${cause.name} ${shareText(cause.total_s / gpu.wall_s)}`);
    card.append(
      html("h3", {}, gpu.name),
      ...splitBar(
        [
          ["kernel", "busy", gpu.busy_s],
          ["outside", "idle", gpu.wall_s - gpu.busy_s],
        ],
        gpu.wall_s,
      ),
      note(`Idle during: ${causes.join(", ")}`),
      html("h3", {}, "Host"),
    );
  }
  card.append(
    ...splitBar(
      [
        ["kernel", "kernels", time.kernels_s],
        ["copy", "copies", time.copies_s],
        ["fence", "fences", time.fences_s],
        ["device-call", `other ${gpu ? gpu.runtime : "GPU calls"}`, time.device_calls_s],
        ["mpi", "MPI", time.mpi_s],
        ["outside", "outside Kokkos", time.outside_s],
      ],
      time.total_s,
    ),
  );
  if (steps !== "") card.append(note(`Steps: ${steps}.`));
  if (time.threads > 1)
    card.append(
      note(
        `Shares are of ${timeText(time.total_s)}, the sum over ${countText(time.threads)} ranks, threads or executions.`,
      ),
    );
}

/**
 * @param {Advice} advice
 * @param {Run} run
 */
function adviceItem(advice, run) {
  const isInFlame = advice.id > 0 && run.flame.some(([id]) => id === advice.id);
  const place = isInFlame
    ? linkTo({ view: "flame", measure: "Host time", frame: "", chosen: advice.id }, advice.place)
    : advice.place;
  return html(
    "article",
    { class: "advice" },
    html(
      "div",
      {},
      advice.gain !== "" && html("p", { class: "gain" }, advice.gain),
      note(advice.code),
    ),
    html(
      "div",
      {},
      html("p", {}, advice.evidence),
      html("p", { class: "change" }, advice.change),
      advice.place !== "" && note("In ", place),
    ),
  );
}

/** @param {Run} run */
function showSummary(run) {
  addCaveats(run.caveats);
  addTimeCard(run);
  if (run.explained.length > 0) addVerdictsCard(run.explained);
  addCard(
    "What to change",
    ...run.advice.map((advice) => adviceItem(advice, run)),
    note(
      run.advice.length > 0
        ? "Gains are estimates, and may overlap. quern diff measures a change."
        : "No rule found 2% of the time to gain in what was recorded.",
    ),
  );
  const costliest = run.calls
    .filter((call) => !run.gpu || call.device_s !== undefined)
    .sort((a, b) => shareOf(b) - shareOf(a));
  if (costliest.length > 0) {
    const columns = callColumns(run).filter(({ title }) =>
      ["name", "time", "share", "calls", "median"].includes(title),
    );
    addCard(
      run.gpu ? "Costliest on the GPU" : "Costliest",
      plainTable(columns, costliest.slice(0, 8)),
      note(linkTo({ view: "kernels" }, "All kernels, copies, fences and MPI calls")),
    );
  }
  addCaveats(run.warnings.map((warning) => warning.message));
}

// SPDX-License-Identifier: Apache-2.0
// For each target of `quern causal`, the program's gain against the target's speed-up.

/** @param {Prediction} prediction */
function knownSpeedups(prediction) {
  return prediction.speedups.filter((speedup) => speedup.known && prediction.share > 0);
}

/** @param {Estimate} gain */
function gainText({ value, low, high }) {
  const points = (/** @type {number} */ fraction) =>
    (Math.round(1000 * fraction) / 10 + 0).toFixed(1);
  return `${points(value)}% (${points(low)} to ${points(high)})`;
}

/**
 * @param {HTMLElement} panel
 * @param {Prediction} prediction
 * @param {Axis} across
 * @param {Axis} up
 */
function addCurve(panel, prediction, across, up) {
  const speedups = knownSpeedups(prediction);
  const points = (/** @type {keyof Estimate} */ key) =>
    speedups.map(({ percent, gain }) => /** @type {Point} */ ([percent / 100, gain[key]]));
  const plot = new Plot(panel, `The gain from making ${prediction.name} faster`, 190, across, up);
  const reach = Math.min(across.high, up.high / prediction.share);
  plot.line("guide", [
    [0, 0],
    [reach, reach * prediction.share],
  ]);
  plot.line("band", [[0, 0], ...points("high"), ...points("low").reverse()]);
  plot.line("curve", [[0, 0], ...points("value")]);
  for (const { percent, gain } of speedups)
    plot.dot([percent / 100, gain.value], `${percent}% faster: ${gainText(gain)}`);
}

/** @param {Causal} causal */
function showCausal({ predictions, experiments, point, ranked_by_percent, obstacle }) {
  addCaveats(obstacle ? [obstacle] : []);
  const known = predictions.filter((prediction) => knownSpeedups(prediction).length > 0);
  const unknown = predictions.filter((prediction) => !known.includes(prediction));
  const speedups = known.flatMap(knownSpeedups);
  const across = {
    ...roundAxis(0, greatest(speedups.map(({ percent }) => percent / 100)), percentTick),
    title: "made faster by",
  };
  const up = roundAxis(
    -greatest(speedups.map(({ gain }) => -gain.low)),
    1.05 * greatest([0.01, ...speedups.map(({ gain }) => gain.high)]),
    percentTick,
  );

  const panels = known.map((prediction, index) => {
    const ranked = knownSpeedups(prediction).find(({ percent }) => percent === ranked_by_percent);
    return html(
      "div",
      {},
      html("h3", { title: prediction.name }, `${index + 1}. ${prediction.name}`),
      html(
        "p",
        {},
        ranked
          ? `${ranked_by_percent}% faster gains ${gainText(ranked.gain)}`
          : `Too little data at ${ranked_by_percent}%`,
      ),
      note(`${prediction.kind}, ${shareText(prediction.share)} of a step`),
    );
  });
  addCard(
    "What the program would gain",
    html("div", { class: "panels" }, ...panels),
    unknown.length > 0 &&
      note(
        `Too little data: ${unknown.map(({ name }) => name).join(", ")}. A longer --budget gives more.`,
      ),
    note(
      `From ${countText(experiments, "experiment")}${point === null ? "" : `, counting steps at "${point}"`}. `,
      "The band is the interval. The dashed line is what the target's share alone would promise.",
    ),
  );
  known.forEach((prediction, index) => addCurve(panels[index], prediction, across, up));
}

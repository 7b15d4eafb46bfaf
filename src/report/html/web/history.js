// SPDX-License-Identifier: Apache-2.0
// The page of `quern history`.

const chartsAtOnce = 24;
const findingsAtOnce = 10;
const machineLooks = ["kernel", "copy", "mpi", "driver", "fence", "function", "region", "critical"];

/** @param {number} machine */
function machineLook(machine) {
  return machineLooks[machine % machineLooks.length];
}

/**
 * A scale of logarithms that leaves out the few furthest points, which are drawn at its ends.
 * @param {number[]} logs
 * @returns {Axis}
 */
function logAxis(logs) {
  const sorted = logs.slice().sort((a, b) => a - b);
  const cut = Math.min(Math.floor(sorted.length / 100), 2);
  const [least, most] = [sorted[cut], sorted[sorted.length - 1 - cut]];
  const room = Math.max(0.1 * (most - least), 0.05 - (most - least) / 2);
  const ticks = [least - room / 2, (least + most) / 2, most + room / 2];
  return {
    low: least - room,
    high: most + room,
    ticks: ticks.map((log) => [log, timeText(Math.exp(log))]),
  };
}

/**
 * @param {HTMLElement} panel
 * @param {Chart} chart
 * @param {HistoryPage} page
 */
function drawChart(panel, chart, { names, machine_of }) {
  const logs = chart.millilogs.map((value) => value / 1000);
  const last = names.length - 1;
  const up = logAxis(logs);
  const ends = last > 0 ? [0, last] : [0];
  /** @type {Axis} */
  const across = { low: 0, high: last, ticks: ends.map((entry) => [entry, countText(entry + 1)]) };
  const plot = new Plot(panel, chart.name, 150, across, up);
  /** @type {Map<number, string>} */
  const paths = new Map();
  chart.entries.forEach((entry, index) => {
    const [x, y] = [plot.x(entry), plot.y(clamp(logs[index], up.low, up.high))];
    const machine = machine_of[entry];
    paths.set(machine, `${paths.get(machine) || ""}M${x.toFixed(1)} ${y.toFixed(1)}h0`);
  });
  for (const [machine, d] of paths)
    plot.picture.append(svg("path", { class: `points ${machineLook(machine)}`, d }));
  for (const { entry } of chart.steps) {
    plot.line("guide", [
      [entry - 0.5, up.low],
      [entry - 0.5, up.high],
    ]);
  }

  const chosen = Number(setting("finding"));
  const size = (/** @type {Chart["steps"][0]} */ step) =>
    step.finding === chosen ? Infinity : Math.abs(Math.log(step.ratio));
  const [first, ...rest] = chart.steps.slice().sort((a, b) => size(b) - size(a));
  const others = rest.length > 0 ? `, and ${countText(rest.length)} more` : "";
  const usual = first
    ? `${changeText(first.ratio)} at ${names[first.entry]}${others}`
    : "No lasting change";
  const caption = panel.appendChild(readout());
  caption.textContent = usual;
  plot.picture.addEventListener("pointermove", (event) => {
    const x = event.clientX - plot.picture.getBoundingClientRect().left;
    const distances = chart.entries.map((entry) => Math.abs(plot.x(entry) - x));
    const index = distances.indexOf(Math.min(...distances));
    caption.textContent = `${timeText(Math.exp(logs[index]))} at ${names[chart.entries[index]]}`;
  });
  plot.picture.addEventListener("pointerleave", () => (caption.textContent = usual));
}

/**
 * @param {HistoryPage} page
 * @param {number} chosen the number of a finding, or 0
 */
function addFindings({ findings }, chosen) {
  const list = html("ol", { class: "findings" });
  const more = button(`Show all ${countText(findings.length)}`, () => show(findings.length));
  more.className = "more";
  /** @param {number} limit */
  function show(limit) {
    const items = findings.map(({ headline, remarks, ratio, name }, index) =>
      (chosen ? index + 1 === chosen : index < limit)
        ? html(
            "li",
            { value: index + 1 },
            linkTo({ finding: index + 1, find: "" }, headline),
            html(
              "p",
              {},
              html("span", { class: ratio > 1 ? "bad" : "good" }, changeText(ratio)),
              ` ${name}`,
            ),
            remarks.length > 0 && note(remarks.join(" ")),
          )
        : null,
    );
    list.replaceChildren();
    filled(list, {}, items);
    more.hidden = chosen > 0 || findings.length <= limit;
  }
  show(findingsAtOnce);
  addCard(
    "Lasting changes",
    findings.length === 0 ? html("p", {}, "No lasting change was found.") : list,
    more,
    chosen > 0 && html("p", {}, linkTo({ finding: "" }, "Back to all findings and charts")),
  );
}

/** @param {HistoryPage} page */
function showHistory(page) {
  const chosen = Number(setting("finding")) || 0;
  addCaveats(page.caveats);
  addFindings(page, chosen);

  const panels = html("div", { class: "panels" });
  let limit = chartsAtOnce;
  const more = button("Show more charts", () => {
    limit *= 4;
    refresh();
  });
  more.className = "more";
  function refresh() {
    const matches = matcherFor("find");
    const charts = page.charts.filter(
      ({ name, steps }) => matches(name) && (!chosen || steps.some((s) => s.finding === chosen)),
    );
    const shown = charts.slice(0, limit);
    const boxes = shown.map(({ kind, name }) =>
      html("div", {}, html("h3", { title: name }, kind === "region" ? `region ${name}` : name)),
    );
    panels.replaceChildren(...(shown.length > 0 ? boxes : [note("Nothing matches.")]));
    shown.forEach((chart, index) => drawChart(boxes[index], chart, page));
    more.hidden = charts.length <= limit;
  }
  const keys = page.machines.map((text, machine) =>
    html("p", {}, html("span", { class: `keyed ${machineLook(machine)}` }, text)),
  );
  addCard(
    "The mean call in each result",
    html("div", { class: "tools" }, searchBox("find", "Search", refresh)),
    keys.length > 1 && html("div", { class: "note" }, ...keys.slice(0, machineLooks.length)),
    panels,
    more,
    note(
      "Results are numbered in order, and the scale of time is logarithmic. A dashed line is a lasting change. ",
      page.charts.some((chart) => chart.is_thinned) && "A point is the median of several results.",
    ),
  );
  refresh();
}

// SPDX-License-Identifier: Apache-2.0
// Why each costly kernel is slow: its verdict and evidence, beside its annotated source.

/** @param {Explained} kernel */
function verdictParts({ limit, reason, change, gain }) {
  return [
    html("p", { class: "gain" }, limit),
    html(
      "div",
      {},
      html("p", {}, reason),
      html("p", { class: "change" }, change),
      gain !== "" && note(`It could gain ${gain}.`),
    ),
  ];
}

/**
 * @param {SourceLine} line
 * @param {SourceLine | undefined} before
 */
function sourceRows({ file, line, text, share, cause, view }, before) {
  const isNewFile = !before || before.file !== file;
  const isApart = isNewFile || before.line + 1 !== line;
  const rows = [
    html(
      "tr",
      { class: share > 0 ? "hot" : null, style: `--heat: ${(0.08 + 0.4 * share).toFixed(2)}` },
      html("td", {}, share > 0 && shareText(share)),
      html("td", {}, line > 0 && String(line)),
      html(
        "td",
        {},
        html("code", {}, text),
        share > 0 && note(view === null ? cause : `${cause}, in ${view}`),
      ),
    ),
  ];
  if (isApart) rows.unshift(html("tr", {}, html("th", { colspan: 3 }, isNewFile ? file : "⋮")));
  return rows;
}

/**
 * @param {Explained} kernel
 * @param {number} place
 */
function addExplained(kernel, place) {
  /** @type {Column<UsedView>[]} */
  const columns = [
    { title: "View", cell: (view) => view.label },
    { title: "share", cell: (view) => meter(view.share, "kernel") },
    { title: "access", cell: (view) => view.access },
    { title: "at", roomy: true, cell: (view) => view.place },
  ];
  const source = kernel.lines.flatMap((line, index) => sourceRows(line, kernel.lines[index - 1]));
  addCard(
    `${place + 1}. ${kernel.name}`,
    note(kernel.about),
    html(
      "div",
      { class: "explained" },
      html(
        "div",
        {},
        html("article", { class: "advice" }, ...verdictParts(kernel)),
        html(
          "dl",
          { class: "findings" },
          ...kernel.findings.flatMap(([title, text]) => [
            html("dt", {}, title),
            html("dd", {}, text),
          ]),
        ),
        kernel.views.length > 0 && plainTable(columns, kernel.views),
      ),
      source.length > 0 && html("table", { class: "source" }, html("tbody", {}, ...source)),
    ),
  );
}

/**
 * Its values are powers of ten, and it covers them all.
 * @param {number[]} values
 * @param {(value: number) => string} text
 * @returns {Axis}
 */
function decadeAxis(values, text) {
  const [low, high] = [Math.floor(Math.min(...values)), Math.ceil(Math.max(...values))];
  const powers = Array.from({ length: high - low + 1 }, (_, index) => low + index);
  return { low, high, ticks: powers.map((power) => [power, text(Number(`1e${power}`))]) };
}

/** @param {Explained[]} kernels */
function addRoofline(kernels) {
  const placed = kernels.flatMap(({ name, limit, roofline }, index) =>
    roofline ? [{ ...roofline, name, limit, number: index + 1 }] : [],
  );
  if (placed.length === 0) return;
  const { log10 } = Math;
  const memory = log10(placed[0].memory_bytes_per_s / 1e12);
  const roofs = [placed[0].double_operations_per_s, placed[0].float_operations_per_s].map((roof) =>
    log10(roof / 1e12),
  );
  /** @type {Point[]} */
  const points = placed.map((each) => [
    log10(each.operations_per_byte),
    log10(each.operations_per_s / 1e12),
  ]);
  const across = {
    ...decadeAxis([...points.map(([x]) => x), 0, roofs[1] - memory], String),
    title: "operations for each byte at the card's memory",
  };
  const up = decadeAxis([...points.map(([, y]) => y), ...roofs, memory + across.low], String);
  const panel = html("div");
  addCard(
    "Roofline, in trillions of operations a second",
    panel,
    note(
      "The slope is the memory's limit. ",
      "The solid roof is for double precision, and the dashed one for single. ",
      "A multiply-add counts once. The numbers are those of the kernels below.",
    ),
  );
  const plot = new Plot(panel, "Each kernel's speed below the card's limits", 340, across, up);
  roofs.forEach((roof, index) =>
    plot.line(index === 0 ? "curve" : "guide", [
      [across.low, memory + across.low],
      [roof - memory, roof],
      [across.high, roof],
    ]),
  );
  placed.forEach(({ name, limit, number }, index) => {
    const [x, y] = points[index];
    plot.dot([x, y], `${name}: ${limit}`);
    plot.picture.append(svg("text", { x: plot.x(x) + 7, y: plot.y(y) + 12 }, String(number)));
  });
}

/** @param {Explained[]} kernels */
function showExplained(kernels) {
  addRoofline(kernels);
  kernels.forEach(addExplained);
  if (kernels.some(({ lines }) => lines.length > 0))
    byId("view").append(
      note("The shares of Views and lines are of the time for which threads work."),
    );
}

/** @param {Explained[]} kernels */
function addVerdictsCard(kernels) {
  const items = kernels.slice(0, 3).map((kernel) => {
    const [limit, words] = verdictParts(kernel);
    return html("article", { class: "advice" }, html("div", {}, limit, note(kernel.name)), words);
  });
  addCard(
    "Why kernels are slow",
    ...items,
    note(linkTo({ view: "explain" }, "The evidence for each kernel")),
  );
}

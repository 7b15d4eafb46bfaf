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

/** @param {Explained} kernel */
function addExplained(kernel) {
  /** @type {Column<UsedView>[]} */
  const columns = [
    { title: "View", cell: (view) => view.label },
    { title: "share", cell: (view) => meter(view.share, "kernel") },
    { title: "access", cell: (view) => view.access },
    { title: "at", roomy: true, cell: (view) => view.place },
  ];
  const source = kernel.lines.flatMap((line, index) => sourceRows(line, kernel.lines[index - 1]));
  addCard(
    kernel.name,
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
          ...kernel.findings.flatMap(([title, text]) => [html("dt", {}, title), html("dd", {}, text)]),
        ),
        kernel.views.length > 0 && plainTable(columns, kernel.views),
      ),
      source.length > 0 && html("table", { class: "source" }, html("tbody", {}, ...source)),
    ),
  );
}

/** @param {Explained[]} kernels */
function showExplained(kernels) {
  kernels.forEach(addExplained);
  byId("view").append(note("The shares of Views and lines are of the time for which threads work."));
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

// SPDX-License-Identifier: Apache-2.0
// Reads the page's data, and shows the view that the address names.

/**
 * @typedef {object} PageView
 * @property {string} key
 * @property {string} title
 * @property {(() => void) | null | false} show nothing, if the run has no data for it
 * @property {string} [lack] what it needs
 * @property {string} [remedy] a command that records that
 */

/**
 * @param {Run} run
 * @returns {PageView[]}
 */
function viewsOf(run) {
  const { command, ranks, timeline, causal } = run;
  const doctor = `quern doctor -- ${command}`;
  return [
    { key: "summary", title: "Summary", show: () => showSummary(run) },
    {
      key: "kernels",
      title: "Kernels",
      show: run.calls.length > 0 && (() => showKernels(run)),
      lack: "No kernel, copy, fence or MPI call was recorded. To find out why:",
      remedy: doctor,
    },
    {
      key: "flame",
      title: "Flame graph",
      show: run.flame.length > 1 && (() => showFlame(run)),
      lack: "This view needs regions, kernels or samples. To record samples:",
      remedy: `quern run --sample -- ${command}`,
    },
    {
      key: "memory",
      title: "Memory",
      show: run.memory.length > 0 && (() => showMemory(run)),
      lack: "No View was allocated while quern recorded. If the program has Views, find out why:",
      remedy: doctor,
    },
    {
      key: "ranks",
      title: "Ranks",
      show: ranks && (() => showRanks(ranks)),
      lack: "This view compares the ranks of an MPI job, and this run has fewer than two. To record a job:",
      remedy: "quern run -- mpirun -n 4 ./app",
    },
    {
      key: "timeline",
      title: "Timeline",
      show: timeline && (() => showTimeline(timeline)),
      lack: "This view needs a trace. To record one:",
      remedy: `quern run --trace -- ${command}`,
    },
    {
      key: "causal",
      title: "Causal",
      show: causal && (() => showCausal(causal)),
      lack: "This view shows what making each kernel faster would gain, and needs experiments. To make them:",
      remedy: `quern causal -- ${command}`,
    },
    {
      key: "explain",
      title: "Explain",
      show: run.explained.length > 0 && (() => showExplained(run.explained)),
      lack: "This view says why each costly kernel is slow. To record what it needs:",
      remedy: `quern run --explain -- ${command}`,
    },
  ];
}

/**
 * @param {Run | Comparison | HistoryPage | Scaling} data
 * @returns {{title: string, details: (string | false)[], views: PageView[]}}
 */
function pageFor(data) {
  if (data.page === "diff") {
    const amount = data.history
      ? `${countText(data.new.executions, "execution")} and ${countText(data.base.executions, "earlier result")}`
      : `${countText(data.new.executions)} and ${countText(data.base.executions, "execution")}`;
    return {
      title: `${data.new.source} against ${data.base.source}`,
      details: [amount, data.interleaved && "interleaved"],
      views: [{ key: "", title: "", show: () => showComparison(data) }],
    };
  }
  if (data.page === "history") {
    return {
      title: `History of ${countText(data.names.length, "result")}`,
      details: [`${data.names[0]} to ${data.names[data.names.length - 1]}`],
      views: [{ key: "", title: "", show: () => showHistory(data) }],
    };
  }
  if (data.page === "scaling") {
    return {
      title: `${data.scaling} scaling`,
      details: [countText(data.runs.length, "run")],
      views: [{ key: "", title: "", show: () => showScaling(data) }],
    };
  }
  const started =
    data.started_unix_s !== null &&
    `${new Date(1000 * data.started_unix_s).toISOString().slice(0, 16).replace("T", " ")} UTC`;
  return {
    title: data.command,
    details: [data.platform, data.processor, started],
    views: viewsOf(data),
  };
}

const systemDarkness = matchMedia("(prefers-color-scheme: dark)");

function otherTheme() {
  return document.documentElement.dataset.theme === "dark" ? "light" : "dark";
}

/** @param {PageView[]} views */
function showPage(views) {
  document.documentElement.dataset.theme = choiceAmong(
    "theme",
    systemDarkness.matches ? ["dark", "light"] : ["light", "dark"],
  );
  byId("theme").textContent = otherTheme() === "dark" ? "Dark" : "Light";
  const view = views.find(({ key }) => key === setting("view")) || views[0];
  Array.from(byId("views").children).forEach((link, index) => {
    if (views[index] === view) link.setAttribute("aria-current", "page");
    else link.removeAttribute("aria-current");
  });
  byId("view").replaceChildren();
  if (view.show) view.show();
  else
    addCard(
      view.title,
      html("p", {}, view.lack || ""),
      html("code", { class: "command" }, view.remedy || ""),
    );
}

function start() {
  const { title, details, views } = pageFor(JSON.parse(byId("data").textContent || ""));
  document.title = `${title} – quern`;
  byId("title").textContent = title;
  byId("subtitle").textContent = details.filter(Boolean).join(" · ");
  const links =
    views.length === 1
      ? []
      : views.map((view, index) =>
          filled(
            linkTo({ view: view.key }, view.title),
            { class: view.show ? null : "lacking", title: `Key ${index + 1}` },
            [],
          ),
        );
  byId("views").append(...links);

  const show = () => showPage(views);
  const search = () => document.querySelectorAll("input").forEach((box) => box.focus());
  byId("theme").addEventListener("click", () => {
    remember({ theme: otherTheme() });
    show();
  });
  onKeys(document.body, {
    "/": search,
    ...Object.fromEntries(links.map((link, index) => [index + 1, () => link.click()])),
  });
  addEventListener("hashchange", show);
  systemDarkness.addEventListener("change", show);
  let width = innerWidth;
  addEventListener("resize", () => {
    if (innerWidth !== width) show();
    width = innerWidth;
  });
  show();
}

start();

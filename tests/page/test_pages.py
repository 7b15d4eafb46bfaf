# SPDX-License-Identifier: Apache-2.0
"""The web pages, as a reader would use them."""
import json
import re
from pathlib import Path

import pytest
from selenium.webdriver import ActionChains, Keys

from diff.reports import TWENTY, Diff, add_result, report_of, save
from harness import (
    EXPLAINED_RUN,
    FAKE_FLAGS,
    FAKE_START,
    FIXTURES,
    SAMPLED_RUN,
    STORED_RUN,
    Report,
    launch,
    needs_fake_cuda,
    output_of,
    quern,
    record,
    script,
    word,
)
from mpi import jobs

VIEWS = ["summary", "kernels", "flame", "memory", "ranks", "timeline", "causal", "explain"]
UNITS = {
    "ns": 1e-9,
    "µs": 1e-6,
    "ms": 1e-3,
    "s": 1,
    "B": 1,
    "KiB": 2**10,
    "MiB": 2**20,
    "%": 0.01,
    "": 1,
}
STEPS = (
    "init; allocate Host field 4096 3000000; repeat 40 {; push step; for forces 900; push halo;"
    "allocate Host buffer 8192 50000; for Kokkos::View::initialization%20[buffer] 200;"
    "copy Host field Host buffer 50000 100; deallocate Host buffer 8192 50000; pop;"
    "reduce energy 300; pop; }; finalize"
)


def shows(text, value):
    """Whether a text is the value, rounded to the digits that it has."""
    number, unit = re.fullmatch(
        r"([-+\d.]+) ?(\S*)", text.replace(",", "").replace("−", "-")
    ).groups()
    last_digit = 10 ** -len(number.partition(".")[2])
    return abs(float(number) - value / UNITS[unit]) <= 0.501 * last_digit


def test_the_summary_has_the_figures_and_the_advice_of_the_json(browser):
    report = record(STEPS)
    figures = browser.open("report").figures()
    assert shows(figures["Wall time"], report["wall_s"])
    assert shows(figures["In kernels"], report["time"]["kernels_s"] / report["time"]["total_s"])
    assert shows(figures["Peak Host memory"], 3_050_000)
    assert (
        browser.texts(".advice .change") == [advice["change"] for advice in report["advice"]] != []
    )
    browser.click(report["advice"][0]["place"])
    assert "halo" in browser.texts(".readout")[0]


def test_each_kernel_has_the_figures_of_the_json(browser):
    report = record(STEPS)
    rows = {row["name"]: row for row in browser.open("report", settings="view=kernels").rows()}
    assert len(rows) == len(report["kernels"]) + len(report["copies"])
    for kernel in report["kernels"]:
        share = kernel["charged_s"] / report["time"]["total_s"]
        expected = {
            "time": kernel["total_s"],
            "share": share,
            "calls": 40,
            "median": kernel["median_s"],
            "p99": kernel["p99_s"],
        }
        assert all(shows(rows[kernel["name"]][title], value) for title, value in expected.items())
    browser.click("forces")
    assert shows(browser.figures()["max"], report.one("kernels", label="forces")["max_s"])
    bars = browser.run(
        "return [...document.querySelectorAll('.details title')].map(e => e.textContent)"
    )
    assert sum(int(bar.split()[0]) for bar in bars) == 39


def test_order_search_and_theme_work_by_keyboard_and_stay_in_the_address(browser):
    record(STEPS)
    browser.open("report", settings="theme=light").press("2", "/", "e", Keys.TAB)
    browser.press(Keys.ENTER, on="th button")
    browser.press(Keys.ENTER, on="#theme")
    names = [row["name"] for row in browser.rows()]
    assert len(names) == 4 and names == sorted(names)
    browser.press("/", "n")
    browser.reload()
    assert [row["name"] for row in browser.rows()] == ["energy"]
    assert browser.run("return getComputedStyle(document.body).colorScheme") == "dark"
    browser.press("4")
    browser.driver.back()
    browser.settle()
    assert browser.texts("[aria-current]") == ["Kernels"]


def test_the_flame_graph_is_to_scale_and_zooms(browser):
    report = record(STEPS)
    measure = (
        "return Object.fromEntries([...document.querySelectorAll('.flame div')]"
        ".map(e => [e.innerText, e.offsetWidth + 1]))"
    )
    widths = browser.open("report", settings="view=flame").run(measure)
    part = report.one("tree", label="forces")["total_s"] / report["time"]["total_s"]
    assert widths["forces"] == pytest.approx(part * widths["the whole run"], abs=2)
    browser.click("halo")
    browser.reload()
    widths = browser.run(measure)
    assert widths["halo"] == widths["the whole run"] and "forces" not in widths
    browser.press(Keys.ESCAPE, Keys.DOWN, on=".flame")
    assert shows(
        browser.texts(".readout")[0].split(" · ")[1], report.one("regions", name="step")["total_s"]
    )


def test_samples_hang_in_the_flame_graph(browser):
    report = Report(SAMPLED_RUN)
    browser.open("report", SAMPLED_RUN, settings="view=flame")
    assert shows(
        browser.texts(".readout")[0].split("\n")[1].split(" · ")[0], report["sampling"]["cpu_s"]
    )
    assert set(browser.texts(".flame .function")) & {
        frame["function"] for frame in report["frames"]
    }


def test_memory_lists_the_views_at_the_peak(browser):
    record(STEPS)
    field, buffer = browser.open("report", settings="view=memory").rows()
    assert (field["View"], buffer["View"], buffer["allocations"]) == ("field", "buffer", "40")
    assert shows(field["at the peak"], 3_000_000) and shows(buffer["allocated in all"], 2_000_000)


def test_ranks_messages_and_the_critical_path_have_the_figures_of_the_json(browser):
    report = jobs.record("mpich", 3, "messages", flags=["--trace"])
    browser.open("report", settings="view=ranks&link=1.2").press(Keys.RIGHT, on=".heat")
    assert shows(browser.figures()["Load balance"], report["efficiency"]["load_balance"])
    cell, link = browser.texts(".readout")
    assert shows(
        re.match(r"all time outside MPI: (.*?) on rank 1 ", cell)[1], report["ranks"][1]["useful_s"]
    )
    messages, size = jobs.matrix_of(report)[1, 2]
    assert link == f"From rank 1 to rank 2: {size} B in {messages} messages."
    browser.press("6")
    assert shows(browser.rows()[0]["on the critical path"], report["critical_path"][0]["total_s"])


@needs_fake_cuda
def test_the_timeline_has_gpu_streams_and_zooms(browser):
    steps = (
        FAKE_START
        + launch("first", 1, 10, 20)
        + launch("beside", 2, 15, 45, 8)
        + "fake at 50000; finalize"
    )
    report = record(steps, "--trace", *FAKE_FLAGS)
    browser.open("report")
    assert shows(
        browser.figures()["GPU busy"], report["gpus"][0]["busy_s"] / report["gpus"][0]["wall_s"]
    )
    assert shows(browser.rows()[0]["time"], 0.03)
    browser.press("6")
    browser.press(*[Keys.DOWN] * 8, Keys.ENTER, on=".timeline")
    assert re.match(r"beside\ndevice-kernel · 30.0 ms", browser.texts(".readout")[0])
    browser.driver.execute_async_script("setTimeout(arguments[0], 200)")
    browser.reload()
    start, end = map(float, re.search(r"from=(.*)&to=(.*)", browser.driver.current_url).groups())
    assert end - start == pytest.approx(0.033, rel=0.01)
    canvas = browser.driver.find_element("tag name", "canvas")
    ActionChains(browser.driver).move_to_element_with_offset(
        canvas, 0, canvas.size["height"] // 2 - 9
    ).perform()
    assert browser.texts(".readout")[0].startswith("beside")


def test_a_long_trace_keeps_its_long_call_among_merged_ones(browser):
    record(
        "init; repeat 100000 {; for a; }; for outlier 30000; repeat 100000 {; for b; }; finalize",
        "--trace",
    )
    browser.open("report", settings="view=timeline")
    assert Path("page.html").stat().st_size < 3e6
    assert "Of the 200,001 calls, neighbours within" in browser.texts("main")[0]
    data = json.loads(browser.run("return document.getElementById('data').textContent"))
    timeline = data["timeline"]
    (row,) = timeline["processes"][0]["tracks"][-1]["rows"]
    names = [timeline["subjects"][subject][0] for subject in row[2::5]]  # a slice is five numbers
    calls = row[3::5]
    assert 200_001 <= sum(calls) < 200_100  # with the recorder's own writes
    assert [count for name, count in zip(names, calls) if name == "outlier"] == [1]


def test_causal_curves_have_the_predictions(browser):
    program = script(
        "init; repeat 1500 {; push step; for long 700; for short 300; pop; }; finalize"
    )
    assert quern("causal", "-o", "run", "--budget=5s", "--", *program).returncode == 0
    report = Report("run")
    browser.open("report", settings="view=causal")
    known = [
        each
        for prediction in report["predictions"]
        for each in prediction["speedups"]
        if each["known"]
    ]
    dots = browser.run("return [...document.querySelectorAll('.dot')].map(e => e.textContent)")
    assert len(dots) == len(known) > 0
    assert all(shows(dot.split()[2], each["gain"]["value"]) for dot, each in zip(dots, known))


def test_a_view_without_data_says_how_to_record_it(browser):
    browser.open("report", STORED_RUN)
    for key, command in (
        ("6", "quern run --trace -- "),
        ("7", "quern causal -- "),
        ("5", "quern run -- mpirun"),
    ):
        browser.press(key)
        assert browser.texts(".command")[0].startswith(command)


@pytest.mark.parametrize(
    "label", ["</script><img src=x onerror=alert(1)>", "<!--<script> /* data */ ${x} \u2028'\""]
)
def test_labels_stay_text_in_every_view(browser, label):
    name = word(label)
    steps = STEPS.replace("forces", name).replace("halo", name).replace("buffer", name)
    record([*script(steps), label], "--trace")
    shown = label.replace("\u2028", "\\xE2\\x80\\xA8")
    browser.open("report")
    for key in "1234":
        browser.press(key)
        assert any(shown in text for text in browser.texts("main td, .flame div"))
        assert browser.run("return [document.images.length, document.scripts.length]") == [0, 2]
    browser.press("6")
    browser.press(*[Keys.DOWN] * 3, on=".timeline")
    assert shown in browser.texts(".readout")[0]


def test_a_verdict_stands_beside_its_source(browser):
    found = Report(EXPLAINED_RUN).one("kernels", label="absorb")["explain"]
    assert found["change"] in browser.open("report", EXPLAINED_RUN).texts(".advice .change")
    browser.click("The evidence for each kernel")
    assert browser.texts(".explained .gain")[0] == found["limit"]
    view = browser.rows()[0]
    assert view["View"] == "view factors" and shows(view["share"], found["views"][0]["share"])
    assert "factors(to, from)" in browser.texts(".source .hot")[0]


def test_no_kernel_is_above_its_cards_roof(browser):
    browser.open("report", FIXTURES / "h100-twins.tar.zst", settings="view=explain")
    roof, dots = browser.run(
        "return [[...document.querySelector('.curve').points].map(p => [p.x, p.y]),"
        "[...document.querySelectorAll('.dot')]"
        ".map(e => [e.textContent, e.cx.baseVal.value, e.cy.baseVal.value])]"
    )
    (left, low), (ridge, top), _ = roof
    below = {
        text: y - max(top, low + (top - low) * (x - left) / (ridge - left)) for text, x, y in dots
    }
    assert min(below.values()) > 0
    assert sorted(sorted(below, key=below.get)[:2]) == ["bandwidth: bandwidth", "compute: compute"]


@pytest.mark.parametrize(
    "run", ["format-1", "format-1-traced", "format-1-sampled", EXPLAINED_RUN.name, None]
)
def test_every_view_fits_a_phone_whatever_the_address_says(browser, run):
    if run is None:
        record(["true"], stdout="")
    nonsense = "sort=x&open=99&frame=x&chosen=-1&from=9&to=-1&cell=x.99&theme=x&kind=x&measure=x"
    browser.open("report", FIXTURES / run if run else "run", settings=nonsense, width=380)
    for key, view in enumerate(VIEWS, 1):
        browser.press(str(key))
        assert f"view={view}" in browser.driver.current_url and browser.texts("h2")
        assert browser.run("return document.documentElement.scrollWidth") <= 380
        assert not re.search("NaN|undefined|Infinity", browser.texts("main")[0])


def test_a_comparison_has_the_verdicts_of_the_json(browser):
    label = "</script><img src=x onerror=alert(1)>"
    save(report_of(TWENTY | {label: 1e-3}, 1), report_of(TWENTY | {label: 1.2e-3}, 2))
    arguments = ["base.json", "new.json", "--fail-over=5"]
    changes = Diff(*arguments, status=1).changes
    rows = browser.open("diff", *arguments).rows()
    assert {row["name"]: row["verdict"] for row in rows} == {
        name: each["verdict"] for name, each in changes.items()
    }
    assert all(shows(row["change"], changes[row["name"]]["ratio"] - 1) for row in rows)
    assert browser.texts(".verdict")[0].startswith(f'Failed. Over 5% slower: "{label[:9]}')


def test_a_history_has_its_findings_and_a_chart_for_each_kernel(browser):
    label = "</script><img src=x onerror=alert(1)>"
    for number in range(12):
        times = TWENTY | {label: 2e-3 if number >= 7 else 1e-3}
        add_result(report_of(times, number, executions=1), number)
    browser.open("history", "history")
    assert browser.texts(".findings a") == ["1 kernel became slower at c7"]
    assert browser.texts(".panels h3")[0] == label and len(browser.texts(".panels h3")) == 22
    browser.click("1 kernel became slower at c7")
    assert browser.texts(".panels h3") == [label]
    change, place = browser.texts(".panels .readout")[0].split(" at ")
    assert abs(float(change.rstrip("%")) - 100) < 2 and place == "c7"


def test_scaling_has_the_figures_of_the_json(browser):
    for ranks in (1, 2):
        jobs.record("mpich", ranks, "unequal", 4)
        Path("run").rename(f"on-{ranks}")
    runs = json.loads(output_of("scaling", "on-1", "on-2", "--json"))["runs"]
    rows = browser.open("scaling", "on-1", "on-2").rows()
    assert [row["run"] for row in rows] == ["on-1", "on-2"]
    assert all(
        shows(row["time"], run["time_s"]) and shows(row["efficiency"], run["efficiency"])
        for row, run in zip(rows, runs)
    )


def test_a_page_replaces_no_other_kind_of_file_and_no_other_output():
    Path("base.json").write_text("{}")
    for flags in (["--html", "base.json"], ["--html", "-", "--json"]):
        result = quern("report", STORED_RUN, *flags)
        assert (result.returncode, result.stdout) == (2, "") and "Give --html" in result.stderr
    assert Path("base.json").read_text() == "{}"
    assert [quern("report", STORED_RUN, "--html", "page").returncode for _ in range(2)] == [0, 0]


def test_a_page_that_cannot_be_written_is_refused_with_its_cure():
    result = quern("report", STORED_RUN, "--html", "absent/page.html")
    assert (
        result.returncode == 2 and "absent/page.html" in result.stderr and "--html" in result.stderr
    )
    assert output_of("report", STORED_RUN, "--html", "-").startswith("<!DOCTYPE html>")

# SPDX-License-Identifier: Apache-2.0
"""What quern diff concludes from planted times."""
import html
import random
import re
import shutil

import pytest

from diff.reports import TWENTY, Diff, diff, gate, report_of, save
from harness import execute

BASE = report_of(TWENTY, seed=0)


def changed(factor, label="kernel 3", **options):
    return report_of(TWENTY | {label: TWENTY[label] * factor}, seed=1, **options)


def test_noise_alone_passes_and_each_interval_holds_the_truth():
    for seed in range(1, 13):
        result = gate(BASE, report_of(TWENTY, seed, noise=0.004 * seed), status=0)
        assert all(change["low"] < 1 < change["high"] for change in result["changes"])


def test_a_slower_kernel_fails_the_gate_by_name():
    result = gate(BASE, changed(1.1), status=1)
    assert result["gate"]["too_slow"] == result.with_verdict("slower") == ["kernel 3"]
    assert result["changes"][0]["ratio"] == pytest.approx(1.1, abs=0.01)
    text = diff("base.json", "new.json", "--fail-over=5", status=1)
    assert re.search(r'Failed\. Over 5% slower: "kernel 3" \(\+(9\.\d|1[01])%\)', text)
    diff("base.json", "new.json", "--fail-over=15")
    diff("base.json", "new.json", "--fail-over=5", "--exclude=KERNEL 3")
    assert "Failed" not in diff("base.json", "new.json")


def test_a_faster_kernel_passes():
    assert gate(BASE, changed(0.5), status=0).with_verdict("faster") == ["kernel 3"]


def slowed(factor, count=20):
    times = {label: time * factor for label, time in list(TWENTY.items())[:count]}
    return report_of(TWENTY | times, seed=1)


@pytest.mark.parametrize("factor, status", [(1.04, 0), (1.3, 3), (3, 3), (5, 1)])
def test_what_all_kernels_share_may_be_the_machines_doing_up_to_a_point(factor, status):
    result = gate(BASE, slowed(factor), status=status)
    assert result["shared"] == {"ratio": pytest.approx(factor, rel=0.01), "firm": status == 1}
    assert status != 3 or "quern diff --run" in result["gate"]["obstacle"]


@pytest.mark.parametrize("count, status", [(5, 1), (6, 3)])
def test_a_quarter_of_the_kernels_may_be_blamed_but_no_more(count, status):
    too_slow = gate(BASE, slowed(1.3, count), status=status)["gate"]["too_slow"]
    assert len(set(too_slow) & set(TWENTY)) == (count if status == 1 else 0)


@pytest.mark.parametrize("factor", [1.1, 1 / 1.1])
def test_a_change_in_most_kernels_is_never_blamed_on_the_others(factor):
    save(BASE, slowed(factor, 17))
    changes = Diff("base.json", "new.json").changes
    for number in range(20):
        change = changes[f"kernel {number}"]
        assert change["verdict"] == "unsure"
        assert change["ratio"] == pytest.approx(factor if number < 17 else 1, abs=0.01)


def test_a_neighbour_that_stays_for_a_whole_run_never_fails_the_gate():
    for seed in range(5):
        luck = random.Random(seed)
        times = {label: time * 2 ** luck.random() ** 2 for label, time in TWENTY.items()}
        gate(BASE, report_of(times, seed), status=3)


def test_a_kernel_that_only_touches_new_pages_may_take_twice_as_long():
    base, new = changed(1), changed(1)
    for report, seconds in (base, 0.1), (new, 0.2):
        report["kernels"] += report_of({"initialise": seconds}, seed=2, calls=1)["kernels"]
    assert '"initialise"' in gate(base, new, status=3)["gate"]["obstacle"]


def test_the_change_is_that_of_the_mean_call_and_agrees_with_its_row():
    new = changed(1)
    for part in new["kernels"][3]["executions"]:
        part |= {"total_s": 0.54 * part["total_s"], "min_s": 0.88 * part["min_s"]}
    result = gate(BASE, new, status=0)
    assert result["changes"][0]["ratio"] == pytest.approx(0.54, abs=0.01)
    for change in result["changes"]:
        assert change["new_s"] / change["base_s"] == pytest.approx(change["ratio"])


def test_some_slow_calls_count_though_the_fastest_is_as_before():
    new = changed(1)
    for part in new["kernels"][3]["executions"]:
        part["total_s"] *= 1.5
    change = gate(BASE, new, status=1).changes["kernel 3"]
    assert (change["basis"], change["ratio"]) == ("mean", pytest.approx(1.5, abs=0.02))


def test_one_stalled_execution_changes_nothing():
    new = changed(1)
    new["kernels"][3]["executions"][2]["total_s"] *= 30
    change = gate(BASE, new, status=0).changes["kernel 3"]
    assert change["new_s"] == pytest.approx(4e-4, rel=0.04) and change["high"] < 1.1


def test_what_takes_too_little_of_the_time_is_not_judged():
    base, new = (report_of(TWENTY | {"tiny": time}, seed=0) for time in (1e-6, 2e-6))
    assert gate(base, new, status=0).changes["tiny"]["judged"] is False
    assert gate(base, new, "--min-share=0", status=1)["gate"]["too_slow"] == ["tiny"]


def test_a_vanished_kernel_fails_and_a_new_one_does_not():
    base, new = (report_of(TWENTY | {label: 1e-3}, seed=0) for label in ("total", "fresh"))
    result = gate(base, new, status=1)
    assert (result["gate"]["vanished"], result.with_verdict("added")) == (["total"], ["fresh"])
    gate(base, new, "--exclude=total", status=0)
    assert len(gate(BASE, report_of({}, seed=0), status=1)["gate"]["vanished"]) == 20


def test_what_is_too_small_to_matter_may_vanish():
    gate(*(report_of(TWENTY | {f"process {pid}": 1e-9}, seed=0) for pid in (71, 72)), status=0)


@pytest.mark.parametrize(
    "new, obstacle",
    [
        (changed(2, executions=2), "It takes 3 executions on each side"),
        (changed(1) | {"complete": False}, "The new side is incomplete"),
        (report_of({"kernel 0": 1e-4}, seed=1) | {"complete": False}, "is incomplete"),
        (changed(2) | {"executions": [{"wall_s": 1, "signal": 9}] * 7}, "a command that failed"),
    ],
)
def test_too_little_data_never_passes(new, obstacle):
    assert re.search(obstacle, gate(BASE, new, status=3)["gate"]["obstacle"])


def test_noise_that_hides_most_of_the_time_never_passes():
    result = gate(*(report_of(TWENTY, seed, noise=3) for seed in (0, 1)), status=3)
    assert re.search("too noisy|not clear", result["gate"]["obstacle"])


@pytest.mark.parametrize("calls, total, status", [(10, 0.8, 0), (10, 1.3, 1), (80, 0.96, 0)])
def test_a_kernel_with_fewer_and_longer_calls_is_judged_by_their_sum(calls, total, status):
    new = changed(1)
    new["kernels"][3] = changed(100 / calls * total, calls=calls)["kernels"][3]
    change = gate(BASE, new, status=status).changes["kernel 3"]
    assert (change["basis"], change["ratio"]) == ("total", pytest.approx(total, abs=0.02))
    assert change["base_s"] == pytest.approx(100 * 1.02 * TWENTY["kernel 3"], rel=0.02)
    assert "‡ All calls of an execution" in " ".join(diff("base.json", "new.json").split())


def test_fewer_steps_do_not_excuse_a_slower_kernel():
    new = changed(2, calls=50)
    new["kernels"][19] = BASE["kernels"][19]  # as one that sets up would
    assert gate(BASE, new, status=1).changes["kernel 3"]["basis"] != "total"


def test_strict_refuses_what_is_in_doubt():
    new = changed(1.03)
    assert "kernel 3" in gate(BASE, new, status=0)["gate"]["in_doubt"]
    assert '"kernel 3" (up to +' in diff("base.json", "new.json", "--fail-over=5")
    remedy = gate(BASE, new, "--strict", status=3)["gate"]["obstacle"]
    assert "--run" in remedy and "--repeat" not in remedy


def test_another_machine_or_back_end_gets_a_warning():
    save(
        BASE | {"processor": "Xeon", "kokkos": {"backend": "Serial"}},
        BASE | {"processor": "EPYC", "kokkos": {"backend": "Cuda"}},
    )
    warnings = Diff("base.json", "new.json")["warnings"]
    assert {warning["code"]: warning["message"] for warning in warnings} == {
        "backend-differs": "The back end differs: Serial in the base, and Cuda now.",
        "machine-differs": "The processor differs: Xeon in the base, and EPYC now.",
    }


@pytest.mark.skipif(not shutil.which("cmark-gfm"), reason="GitHub's reader is not installed")
def test_labels_stay_text_in_markdown():
    labels = ["a | b", "<img src=x>", "*c* `d` [e](f) \\", "@all #1 www.a.org", "~~g~~ &amp;"]
    save(*(report_of(dict.fromkeys(labels, time), seed=0) for time in (1e-3, 9e-3)))
    markdown = diff("base.json", "new.json", "--markdown", "--fail-over=5", status=1)
    extensions = ["-e", "table", "-e", "autolink", "-e", "strikethrough"]
    page = execute("cmark-gfm", "--unsafe", *extensions, input=markdown).stdout
    page = page.replace("<!-- -->", "")
    assert set(labels) <= set(map(html.unescape, re.findall(r"<tr>\n<td>(.*)</td>", page)))
    assert set(re.findall(r"<(\w+)", page)) <= set("p strong table thead tbody tr th td".split())


def test_counters_are_listed_only_where_they_changed_beyond_their_noise():
    base, new = changed(1), changed(1)
    for report, (noisy, tiny, real) in (base, (10, 1, 10)), (new, (13, 50, 25)):
        for kernel in report["kernels"]:
            kernel["counters"] = {"cpu_ns": noisy * 10**7, "page_faults": 10**6}
        report["kernels"][0]["counters"] = {"cpu_ns": tiny * 1000, "page_faults": tiny * 1000}
        report["kernels"][1]["counters"] = {"cpu_ns": real * 10**7, "page_faults": real * 10**5}
    counts = gate(base, new, status=0)["counts"]
    assert [(count["measure"], count["subject"]) for count in counts] == [
        ("cpu_ns", "kernel 1"),
        ("page_faults", "kernel 1"),
    ]


def with_calls(**calls):
    report = changed(1)
    for label, count in calls.items():
        report["kernels"] += report_of({label: 1e-9}, seed=0, calls=count)["kernels"]
    return report


@pytest.mark.parametrize(
    "base, new, status",
    [
        (with_calls(a=100, polls=9000), with_calls(a=200, polls=8800), 1),
        (with_calls(a=100, b=100), with_calls(renamed=100, b=101), 0),
        (with_calls(a=100), with_calls(a=100, added=5000), 1),
    ],
)
def test_only_real_growth_of_a_count_fails(base, new, status):
    save(base, new)
    diff("base.json", "new.json", "--counts-over=50", "--exclude=polls", status=status)

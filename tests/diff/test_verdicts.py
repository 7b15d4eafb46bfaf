# SPDX-License-Identifier: Apache-2.0
"""What quern diff concludes from planted times."""
import html
import json
import re
import shutil
from pathlib import Path

import pytest

from diff.reports import TWENTY, Diff, diff, gate, report_of, save
from harness import execute

BASE = report_of(TWENTY, seed=0)


def changed(factor, label="kernel 3", **options):
    return report_of(TWENTY | {label: TWENTY[label] * factor}, seed=1, **options)


def test_noise_alone_passes_and_each_interval_holds_the_truth():
    for seed in range(1, 13):
        result = gate(BASE, report_of(TWENTY, seed, noise=0.005 * seed), status=0)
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


def test_a_fastest_call_that_gains_one_tick_of_a_coarse_clock_is_no_change():
    def with_fastest(seconds, seed):
        report = report_of(TWENTY | {"short": 120e-9}, seed)
        parts = report["kernels"][-1]["executions"]
        for part, disturbance in zip(parts, (1, 1.9, 1.1, 1.6, 1, 1.4, 1.8), strict=True):
            total = 1e5 * 120e-9 * disturbance
            part |= {"calls": 1e5, "total_s": total, "min_s": seconds, "median_s": 120e-9}
        report["kernels"][-1]["calls"] = 7e5
        return report | {"processes": [{"clock_step_s": 40e-9}]}

    result = gate(with_fastest(80e-9, seed=0), with_fastest(120e-9, seed=1), status=0)
    assert result.changes["short"]["low"] < 1 < result.changes["short"]["high"]


def test_a_faster_kernel_passes():
    assert gate(BASE, changed(0.5), status=0).with_verdict("faster") == ["kernel 3"]


def test_a_little_that_all_share_is_put_down_to_the_machine_but_not_a_lot():
    def slowed(factor):
        return report_of({label: time * factor for label, time in TWENTY.items()}, seed=1)

    result = gate(BASE, slowed(1.04), status=0)
    assert result["shared"] == {"ratio": pytest.approx(1.04, abs=0.01), "firm": False}
    assert len(gate(BASE, slowed(1.3), status=1)["gate"]["too_slow"]) == 21  # and the whole run


@pytest.mark.parametrize("factor", [1.1, 1 / 1.1])
def test_a_change_in_most_kernels_is_never_blamed_on_the_others(factor):
    untouched = ["kernel 0", "kernel 1", "kernel 2"]
    times = {label: time * (1 if label in untouched else factor) for label, time in TWENTY.items()}
    save(BASE, report_of(times, seed=1, noise=0.01))
    for document in ("base.json", "new.json"):  # a neighbour, so that the change is not firm
        report = json.loads(Path(document).read_text())
        for kernel in report["kernels"]:
            for part in kernel["executions"]:
                part["median_s"] *= 1.15
                part["total_s"] *= 1.15
        Path(document).write_text(json.dumps(report))
    result = Diff("base.json", "new.json")
    assert not result["shared"]["firm"]
    for label, time in times.items():
        change = result.changes[label]
        assert change["verdict"] == "unsure"
        assert change["low"] < time / TWENTY[label] < change["high"]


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
    assert (change["verdict"], change["new_s"]) == ("same", pytest.approx(4e-4, rel=0.04))


def test_what_takes_too_little_of_the_time_is_not_judged():
    base, new = (report_of(TWENTY | {"tiny": time}, seed=0) for time in (1e-6, 2e-6))
    assert gate(base, new, status=0).changes["tiny"]["judged"] is False
    assert gate(base, new, "--min-share=0", status=1)["gate"]["too_slow"] == ["tiny"]


def test_a_vanished_kernel_fails_and_a_new_one_does_not():
    base, new = (report_of(TWENTY | {label: 1e-9}, seed=0) for label in ("total", "fresh"))
    result = gate(base, new, status=1)
    assert (result["gate"]["vanished"], result.with_verdict("added")) == (["total"], ["fresh"])
    gate(base, new, "--exclude=total", status=0)
    assert len(gate(BASE, report_of({}, seed=0), status=1)["gate"]["vanished"]) == 20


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


def test_an_estimate_that_only_grazes_the_limit_stays_in_doubt():
    result = gate(report_of(TWENTY, seed=0, noise=0), changed(1.053, noise=0), status=0)
    assert result.with_verdict("slower") == ["kernel 3"]
    assert "kernel 3" in result["gate"]["in_doubt"]


def unsteady(factors, seed):
    """Kernels 0 to 3 are slower by 1% in each execution than in the one before."""
    slowed = {f"kernel {n}": TWENTY[f"kernel {n}"] * factor for n, factor in factors.items()}
    document = report_of(TWENTY | slowed, seed, noise=0.001)
    for kernel in document["kernels"][:4]:
        for number, part in enumerate(kernel["executions"]):
            part.update({key: part[key] * 1.01**number for key in part if key != "calls"})
    for kernel in document["kernels"]:
        for part in kernel["executions"]:
            part["total_s"] *= 1.1  # as a busy neighbour does
    return document


def test_unsteady_kernels_that_move_together_are_in_doubt_but_one_alone_is_slower():
    base = unsteady({}, seed=0)
    about_their_wobble = dict.fromkeys(range(4), 1.07)
    together = gate(base, unsteady(about_their_wobble | {9: 1.1}, seed=1), status=1)
    assert together["gate"]["too_slow"] == ["kernel 9"]
    assert {f"kernel {number}" for number in range(4)} <= set(together["gate"]["in_doubt"])
    assert gate(base, unsteady({0: 1.1}, seed=1), status=1)["gate"]["too_slow"] == ["kernel 0"]


def with_moods(factors, seed, least_mood, swing=0.05):
    """Kernels 0 to 5 feel a neighbour, each by its own amount, and the neighbour's mood varies."""
    slowed = {f"kernel {n}": TWENTY[f"kernel {n}"] * factor for n, factor in factors.items()}
    document = report_of(TWENTY | slowed, seed, noise=0.001)
    for feeling, kernel in zip((1, 1.2, 0.9, 1.1, 0.8, 1), document["kernels"]):
        for step, part in zip((0, 5, 2, 6, 1, 4, 3), kernel["executions"]):
            factor = (least_mood + swing * step) ** feeling
            part.update({key: part[key] * factor for key in part if key != "calls"})
    return document


@pytest.mark.parametrize("least_mood", [1, 1.015, 0.985])
def test_kernels_that_feel_the_same_neighbour_tell_its_part_from_the_codes(least_mood):
    base = with_moods({}, seed=0, least_mood=1)
    gate(base, with_moods({}, 1, least_mood), status=0)
    result = gate(base, with_moods({1: 1.1}, 1, least_mood), status=1)
    assert result["gate"]["too_slow"] == ["kernel 1"]
    assert result.changes["kernel 1"]["ratio"] == pytest.approx(1.1, abs=0.01)


@pytest.mark.parametrize("factor, blamed", [(0.4, []), (2.5, range(4))])
def test_a_large_change_in_a_kernels_covariates_is_their_own(factor, blamed):
    new = with_moods(dict.fromkeys(range(4), factor), 1, least_mood=1)
    result = gate(with_moods({}, 0, least_mood=1), new, status=1 if blamed else 0)
    kernels = {name for name in result["gate"]["too_slow"] if name in TWENTY}
    assert kernels == {f"kernel {number}" for number in blamed}


def test_covariates_that_all_moved_far_beyond_their_wobble_do_not_excuse_each_other():
    save(
        with_moods({}, 0, 1, swing=0.01),
        with_moods(dict.fromkeys(range(6), 1.15), 1, 1, swing=0.01),
    )
    assert Diff("base.json", "new.json").changes["kernel 0"]["ratio"] == pytest.approx(
        1.15, abs=0.02
    )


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
    gate(BASE, new, "--strict", status=3)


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
    save(*(report_of(dict.fromkeys(labels, time), seed=0) for time in (1e-3, 2e-3)))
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

# SPDX-License-Identifier: Apache-2.0
"""One new execution against a folder of earlier ones, on a machine with a neighbour."""
import json
import random
from pathlib import Path

import pytest

from diff.reports import TWENTY, Diff, add_result, report_of


def result(seed, factors=None, neighbour=None):
    """The neighbour slows each kernel by an amount of its own, and some by half."""
    if neighbour is None:
        neighbour = random.Random(f"neighbour {seed}").random()
    times = {
        label: time * (1 + 0.1 * (number % 6)) ** neighbour * (factors or {}).get(number, 1)
        for number, (label, time) in enumerate(TWENTY.items())
    }
    return report_of(times, seed, executions=1)


@pytest.fixture(autouse=True)
def history():
    for number in range(30):
        add_result(result(number), number)


def gate(new, *flags, status, folder="history"):
    Path("new.json").write_text(json.dumps(new))
    return Diff(folder, "new.json", "--fail-over=5", *flags, status=status)


@pytest.mark.parametrize("neighbour", [0, 0.5, 1])
def test_the_neighbours_part_is_told_from_the_codes(neighbour):
    assert gate(result(100, {}, neighbour), status=0).with_verdict("slower") == []
    found = gate(result(101, {5: 1.1}, neighbour), status=1)
    assert found["gate"]["too_slow"] == ["kernel 5"] and found["base"]["executions"] == 30
    change = found["changes"][0]
    assert change["new_s"] / change["base_s"] == pytest.approx(1.1, abs=0.015)
    assert change["new_s"] == pytest.approx(1.02 * 6e-4 * 1.5**neighbour * 1.1, rel=0.02)


def test_several_large_changes_do_not_excuse_each_other():
    found = gate(result(100, {3: 2, 9: 2, 15: 0.3, 4: 1.1}), status=1)
    assert set(found["gate"]["too_slow"]) & set(TWENTY) == {"kernel 3", "kernel 9", "kernel 4"}


def test_a_machine_that_was_never_so_slow_neither_fails_nor_passes():
    assert "--run" in gate(result(100, {}, neighbour=3), status=3)["gate"]["obstacle"]
    gate(result(100, dict.fromkeys(range(20), 1.3)), status=3)
    gate(result(100, dict.fromkeys(range(20), 10)), status=1)


def test_a_stall_in_a_few_calls_never_fails():
    new = result(100)
    new["kernels"][3]["executions"][0]["total_s"] *= 1.3
    gate(new, status=3)


def test_a_kernel_that_still_reaches_its_old_speed_never_fails():
    new = result(100)
    for figure in ("total_s", "median_s"):
        new["kernels"][3]["executions"][0][figure] *= 1.3
    gate(new, status=3)


def test_the_fastest_call_is_not_asked_where_some_calls_have_little_to_do():
    def uneven(seed, factors=None):
        report = result(seed, factors)
        report["kernels"][3]["executions"][0]["min_s"] = 1e-6
        return report

    for number in range(30):
        add_result(uneven(number), number, "uneven")
    found = gate(uneven(100, {3: 1.3}), folder="uneven", status=1)
    assert found["gate"]["too_slow"] == ["kernel 3"]


def test_slow_executions_beside_a_usual_one_neither_fail_nor_pass():
    for number in range(30):
        add_result(report_of(TWENTY, number, executions=3), number, "thrice")
    new = report_of(TWENTY, 100, executions=3)
    for execution in new["kernels"][3]["executions"][1:]:
        execution |= {figure: 8 * execution[figure] for figure in ("total_s", "median_s", "min_s")}
    assert gate(new, folder="thrice", status=3).changes["kernel 3"]["verdict"] == "unsure"


@pytest.mark.parametrize("seconds, status", [(0.08, 3), (0.8, 1)])
def test_a_lone_call_fails_only_by_more_than_a_stall(seconds, status):
    def with_set_up(seed, seconds):
        report = result(seed)
        report["kernels"] += report_of({"set up": seconds}, seed, 1, calls=1)["kernels"]
        return report

    for number in range(30):
        add_result(with_set_up(number, 0.004), number, "lone")
    gate(with_set_up(100, seconds), folder="lone", status=status)


@pytest.mark.parametrize("accepted", [1, 2, 10])
def test_an_accepted_slowdown_is_the_new_level(accepted):
    for number in range(30, 30 + accepted):
        add_result(result(number, {6: 1.2}), number)
    gate(result(100, {6: 1.2}), status=0)
    assert gate(result(100, {6: 1.4}), status=1)["gate"]["too_slow"] == ["kernel 6"]


def test_a_lasting_gain_is_defended():
    for number in range(30, 35):
        add_result(result(number, {6: 0.8}), number)
    assert gate(result(100), status=1)["gate"]["too_slow"] == ["kernel 6"]


def test_a_gain_that_is_lost_at_once_does_not_pass():
    add_result(result(30, {6: 0.5}), 30)
    gate(result(100), status=3)


def test_a_result_in_the_folder_is_not_compared_with_itself():
    add_result(result(30, {5: 1.2}), 30, processes=[{"started_unix_s": 1.8e9}])
    Diff("history", "history/30.json", "--fail-over=5", status=1)
    gate(json.loads(Path("history/30.json").read_text()), status=1)


def test_a_kernel_that_the_latest_result_lacks_is_judged_all_the_same():
    lacking = result(30)
    del lacking["kernels"][5]
    add_result(lacking, 30)
    assert gate(result(100, {5: 1.2}), status=1)["gate"]["too_slow"] == ["kernel 5"]


def test_a_slowdown_that_was_accepted_on_another_kind_of_machine_is_not_blamed_again():
    add_result(result(50, neighbour=0), -1, processor="Grace")
    Path("history/-1.json").rename("history/00.json")
    add_result(result(51, {5: 1.3}, neighbour=0), 31, processor="Grace")
    gate(result(100, {5: 1.3}), status=3)


@pytest.mark.parametrize("count", [8, 20])
def test_noise_that_no_kernels_share_is_not_learnt_by_heart(count):
    def noisy(seed, factor=1):
        luck = random.Random(seed)
        times = {label: time * factor * luck.gauss(1, 0.03) for label, time in TWENTY.items()}
        return report_of(times, seed, executions=1, noise=0)

    for number in range(count):
        add_result(noisy(number), number, "noisy")
    for seed in range(100, 104):
        assert gate(noisy(seed), folder="noisy", status=0).with_verdict("slower") == []
    ratios = [each["ratio"] for each in gate(noisy(99, 2), folder="noisy", status=3)["changes"]]
    assert ratios == pytest.approx([2] * 21, rel=0.15)


def test_too_few_results_from_this_kind_of_machine_are_inconclusive():
    obstacle = gate(result(100) | {"processor": "Grace"}, status=3)["gate"]["obstacle"]
    assert "It takes 8 results of this program" in obstacle and "has 0" in obstacle
    Path("empty").mkdir()
    gate(result(100), folder="empty", status=3)
    Diff("empty", "new.json", "--counts-over=5", status=3)


def test_a_young_history_is_as_good_as_its_latest_result():
    add_result(report_of(TWENTY, 0), 0, "young")
    found = gate(report_of(TWENTY | {"kernel 3": 8e-4}, 1), folder="young", status=1)
    assert (found["history"], found["base"]["source"]) == (False, "young/0.json")


def test_one_repetition_of_a_suite_is_judged_by_the_worst_stall_in_its_history():
    def suite(seed, slow=1):
        luck = random.Random(seed)
        times = [luck.gauss(100, 1) * (slow if number == 2 else 1) for number in range(8)]
        rows = [{"name": f"case {n}", "iterations": 9, "real_time": t} for n, t in enumerate(times)]
        return {"benchmarks": rows}

    for number in range(30):
        add_result(suite(number), number, "suites")
    gate(suite(100), folder="suites", status=0)
    assert gate(suite(100, 1.2), folder="suites", status=1)["gate"]["too_slow"] == ["case 2"]
    add_result(suite(7, slow=1.15), 7, "suites")
    gate(suite(100, 1.2), folder="suites", status=3)

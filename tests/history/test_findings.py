# SPDX-License-Identifier: Apache-2.0
"""What quern history finds in results with planted steps."""
import json
import random
import re
import shutil
from pathlib import Path

import pytest

from diff.reports import TWENTY, add_result, report_of
from harness import STORED_RUN, output_of, quern

NAMES = [f"case {number}" for number in range(12)]


def write(count, factor, context=lambda number: {}, folder="history", noise=0.01, seed=0):
    """Each result has a pace of its own, and now and then a case stalls."""
    luck = random.Random(seed)
    Path(folder).mkdir(exist_ok=True, parents=True)
    for number in range(count):
        pace = luck.gauss(1, 2 * noise)
        rows = []
        for case, name in enumerate(NAMES):
            stall = 2 if count > 20 and luck.random() < 0.02 else 1
            time = 100 * pace * stall * luck.gauss(1, noise) * factor(number, case)
            rows.append({"name": name, "iterations": 9, "real_time": time, "time_unit": "us"})
        document = {"context": {"commit": f"c{number}"} | context(number), "benchmarks": rows}
        Path(folder, f"{number}.json").write_text(json.dumps(document))


def history(*arguments):
    return json.loads(output_of("history", "--json", *(arguments or ["history"])))


def steps(*arguments):
    changes = history(*arguments)["changes"]
    return sorted((each["label"], each["commit"], round(each["ratio"], 1)) for each in changes)


@pytest.mark.parametrize("seed", range(3))
def test_noise_with_stalls_and_two_modes_is_no_change(seed):
    luck = random.Random(seed)
    write(80, lambda number, case: luck.choice([1, 1, 1.3]), seed=seed)
    assert steps() == []


def test_a_step_is_named_with_its_commit_and_size():
    write(60, lambda number, case: 1.1 if case == 4 and number >= 41 else 1)
    found = history()
    (change,) = found["changes"]
    assert (change["label"], change["source"]) == ("case 4", "history/41.json")
    assert found["schema"] == 1 and change["low"] < change["ratio"] < change["high"]
    assert (change["low"], change["high"]) == pytest.approx((1.1, 1.1), abs=0.02)
    assert "1. 1 benchmark became slower at c41\n" in output_of("history", "history")
    assert "| case 4 |" in output_of("history", "history", "--markdown")
    assert steps("history", "--exclude=CASE 4") == steps("history", "--min-change=15") == []


@pytest.mark.parametrize(
    "count, places", [(6, [3]), (9, [3, 6]), (100, [97]), (30, [10, 15]), (100, [50, 58])]
)
def test_plain_steps_need_only_three_results_on_each_side(count, places):
    write(count, lambda number, case: 5 ** sum(number >= at for at in places) if case == 0 else 1)
    assert [each[:2] for each in steps()] == [("case 0", f"c{at}") for at in places]


def test_a_slowdown_and_its_mending_are_both_found():
    write(150, lambda number, case: 1.5 if case == 1 and 60 <= number < 80 else 1)
    assert steps() == [("case 1", "c60", 1.5), ("case 1", "c80", 0.7)]


def test_kernels_that_moved_together_are_one_finding():
    def factor(number, case):
        return (1.3 if case < 4 and number >= 20 else 1) * (
            0.5 if case == 9 and number >= 40 else 1
        )

    write(60, factor)
    findings = sorted((each["finding"], each["commit"]) for each in history()["changes"])
    assert findings == 4 * [(1, "c20")] + [(2, "c40")]


def test_a_new_compiler_is_named_beside_the_commit():
    write(12, lambda n, case: 2 if n >= 6 else 1, lambda n: {"KOKKOS_COMPILER_GNU": f"1{n // 6}40"})
    text = " ".join(output_of("history", "history").split())
    assert "The Kokkos compiler changed here too, from GNU 1040 to GNU 1140." in text


def caches(kib):
    return {"caches": [{"type": "Unified", "size": 1024 * kib}]}


def test_a_commit_that_slows_everything_is_found_among_mixed_machines():
    is_old = [random.Random(number).random() < 0.4 for number in range(60)]

    def factor(number, case):
        return (1 + 0.2 * case if is_old[number] else 1) * (1.2 if number >= 30 else 1)

    write(60, factor, lambda number: caches(256 if is_old[number] else 512))
    assert steps() == [(name, "c30", 1.2) for name in sorted(NAMES)]
    assert "Nearly everything moved" in output_of("history", "history")


@pytest.mark.parametrize(
    "context", [caches, lambda kib: {"host_name": f"node{kib}"}], ids=["kind", "host"]
)
def test_a_new_machine_is_no_change_of_the_code(context):
    write(40, lambda n, case: 1.5 if n >= 20 else 1, lambda n: context(256 if n >= 20 else 512))
    found = history()
    assert found["changes"] == [] and found["machines"][1]["source"] == "history/20.json"
    assert found["machines"][1]["ratio"] == pytest.approx(1.5, rel=0.1)
    assert "The machine was replaced at c20" in output_of("history", "history")


def test_a_host_that_writes_many_files_in_one_job_is_no_kind_of_its_own():
    for suite in range(6):
        for number in range(8):
            row = {"name": f"suite {suite}", "iterations": 1, "real_time": 100 * 2 ** (number // 4)}
            context = {"host_name": f"job{number}", "commit": f"c{number}"}
            document = {"context": context, "benchmarks": [row]}
            Path(f"{number}-{suite}.json").write_text(json.dumps(document))
    assert [(each["finding"], each["commit"]) for each in history(".")["changes"]] == 6 * [
        (1, "c4")
    ]


def test_edits_in_a_checkout_are_not_put_down_to_the_machine():
    write(12, lambda n, case: 2 if n >= 6 else 1, lambda n: {"commit": "0123abcd-dirty"})
    assert {each["source"] for each in history()["changes"]} == {"history/6.json"}


def test_a_change_between_results_of_one_commit_is_the_machines():
    write(40, lambda n, case: 1.5 if n >= 25 else 1, lambda n: {"commit": f"c{n // 10}"})
    found = history()
    assert found["changes"] == []
    assert {each["source"] for each in found["machine_changes"]} == {"history/25.json"}


def test_a_change_on_one_kind_of_machine_keeps_its_size():
    def factor(number, case):
        return 2 if case == 0 and number % 2 and number >= 61 else 1

    write(120, factor, lambda number: {"device": "H100" if number % 2 else "EPYC"})
    (change,) = history()["changes"]
    assert (round(change["ratio"], 1), change["machine"]) == (2, 2)


def test_dates_order_results_whatever_their_names_and_zones():
    def context(number):
        hour, zone = (23 - number, "+00:00") if number % 2 else (18 - number, "-05:00")
        return {"date": f"2026-03-01T{hour:02}:00:00{zone}"}

    write(12, lambda number, case: 2 if case == 0 and number < 5 else 1, context)
    assert history()["order"] == "date" and [each[:2] for each in steps()] == [("case 0", "c4")]


def test_saved_reports_name_the_kernel_and_say_what_the_run_paid():
    for number in range(12):
        add_result(report_of(TWENTY | {"big": 0.042 if number >= 6 else 0.021}, number), number)
    assert steps() == [("big", "c6", 2)]
    assert re.search(r"The whole run changed by \+(49|50|51)%", output_of("history", "history"))


def test_a_folder_may_hold_anything():
    write(6, lambda number, case: 1, folder="elsewhere/march")
    Path("history").mkdir()
    Path("history/2026").symlink_to("../elsewhere")
    Path("elsewhere/loop").symlink_to("../history")
    shutil.copytree(STORED_RUN, "history/run")
    Path("history/run.txt").write_text("notes")
    Path("history/run.json").write_text(output_of("report", "--json", STORED_RUN))
    Path("history/._1.json").write_bytes(b"\0\5")
    Path("history/cut.json").write_text('{"benchmarks": [')
    found = history()
    assert found["results"] == 7
    assert [each["code"] for each in found["warnings"]] == ["left-out"]
    assert "history/cut.json" in found["warnings"][0]["message"]


@pytest.mark.parametrize(
    "arguments, complaint",
    [([], "name a folder"), (["."], "holds no run"), (["none"], "cannot open none")],
)
def test_nothing_to_read_is_an_error(arguments, complaint):
    result = quern("history", *arguments)
    assert result.returncode == 2 and complaint in result.stderr

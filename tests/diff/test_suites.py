# SPDX-License-Identifier: Apache-2.0
"""Google Benchmark's files, as its versions write them and as people keep them."""
import json
import re
from pathlib import Path

import pytest

from diff.reports import TWENTY, Diff, diff, gate, report_of, save
from harness import quern

STEADY = [100, 101, 99, 100.5, 99.5, 100.2, 99.8]


def rows(name, scale=1, unit="us", **more):
    shared = {"name": name, "iterations": 100, "time_unit": unit}
    return [shared | {"real_time": time * scale} | more for time in STEADY]


def aggregates(name, mean, **more):
    figures = {"mean": mean, "median": mean, "stddev": 1, "cv": float("nan")}
    shared = {"run_name": name, "repetitions": 9, "time_unit": "us"} | more
    return [shared | {"aggregate_name": key, "real_time": value} for key, value in figures.items()]


def suite(*cases):
    context = {"host_name": "node1", "executable": "PROGRAM"}
    return {"context": context, "benchmarks": [row for case in cases for row in case]}


def ratios(result):
    return {name: round(change["ratio"], 2) for name, change in result.changes.items()}


def test_repetitions_are_compared_in_any_unit():
    change = gate(suite(rows("a/8")), suite(rows("a/8", 1500, "ns")), status=1).changes["a/8"]
    assert (change["base_s"], change["ratio"]) == pytest.approx((1e-4, 1.5), rel=1e-4)


def test_aggregates_alone_are_enough():
    result = gate(suite(aggregates("a/8", 100)), suite(aggregates("a/8", 150)), status=1)
    assert ratios(result) == {"a/8": 1.5}


def in_version_1_5(name, mean, family_index):
    return [row | {"repetition_index": n} for n, row in enumerate(rows(name, mean / 100))]


@pytest.mark.parametrize(
    "case", [lambda name, mean, **more: rows(name, mean / 100, **more), aggregates, in_version_1_5]
)
def test_cases_of_one_name_stay_apart_when_their_families_move(case):
    base = suite(case("gather", 100, family_index=0), case("gather", 500, family_index=1))
    new = [case("gather", 100, family_index=4), case("gather", 1000, family_index=7)]
    if case is not in_version_1_5:
        new.reverse()  # as random interleaving may
    assert ratios(gate(base, suite(*new), status=1)) == {"gather #2": 2, "gather": 1}


NEW = json.dumps(suite(rows("axpy", 1.5, misses="FIGURE")), indent=2)


@pytest.mark.parametrize(
    "text",
    [
        '[rank 0] solver {"mesh": 3}\n"context" of the run\n' + NEW + "\nKokkos::finalize {done}\n",
        NEW.replace("PROGRAM", r"C:\users\me\x64\suite.exe"),
        NEW.replace("PROGRAM", "/home/j\udcf6rg/suite"),
        *(NEW.replace('"FIGURE"', word) for word in "-nan inf -Infinity nan(ind) -1.#IND".split()),
    ],
    ids=range(8),
)
def test_what_touches_no_time_changes_no_verdict(text):
    expected = gate(suite(rows("axpy")), json.loads(NEW), status=1)
    Path("new.json").write_bytes(text.encode(errors="surrogateescape"))
    assert Diff("base.json", "new.json", "--fail-over=5", status=1) == expected


@pytest.mark.parametrize(
    "text, cause",
    [
        (NEW + NEW, "the results of two executions"),
        ("one\ntwo\n" + NEW.replace('"host_name"', "step 1", 1), "line 5, column"),
        (NEW.replace('"iterations": 100', '"iterations": 1,000'), "as in some locales"),
        (NEW[:-200], "end of input|missing closing quote"),
    ],
    ids=range(4),
)
def test_a_file_that_is_ambiguous_gets_its_cause_named(text, cause):
    save(json.loads(NEW), {})
    Path("new.json").write_text(text)
    result = quern("diff", "base.json", "new.json")
    assert result.returncode == 2 and re.search(cause, result.stderr), result.stderr


def test_the_rows_of_early_versions_are_told_from_cases():
    def early(scale):
        summaries = [("sort_mean", 100 * scale), ("sort_stddev", scale), ("sort_median", 100)]
        others = [{"name": name, "iterations": 1, "real_time": time} for name, time in summaries]
        others += [{"name": "sort_BigO", "big_o": "N"}, {"name": "sort_RMS", "rms": 0.1}]
        document = suite(rows("sort", scale), others, rows("running_mean"))
        for row in document["benchmarks"]:
            row.pop("time_unit", None)
        return document

    result = gate(early(1), early(2), status=1)
    assert ratios(result) == {"sort": 2, "running_mean": 1}
    assert result.changes["sort"]["base_s"] == pytest.approx(1e-7, rel=1e-3)


def test_with_one_repetition_the_greatest_change_comes_first():
    def once(slow):
        return suite(*(rows(f"case {n:02}", slow if n == 23 else 1)[:1] for n in range(25)))

    result = gate(once(1), once(3), status=3)
    assert "--benchmark_repetitions" in result["gate"]["obstacle"]
    assert re.search(r"benchmark\n +×3.0 +unsure .* case 23\n", diff("base.json", "new.json"))


FAILED = [{"name": "b", "error_occurred": True, "error_message": "no memory"}]
SKIPPED = [{"name": "b", "skipped": True, "skip_message": "no GPU"}]


@pytest.mark.parametrize(
    "base, new, status",
    [
        ([], FAILED, 3),
        (rows("b"), FAILED, 1),
        (FAILED, FAILED, 0),
        (FAILED, rows("b"), 0),
        (SKIPPED, SKIPPED, 0),
        (rows("b"), rows("b", float("nan")), 1),
        (rows("b"), SKIPPED, 1),
    ],
)
def test_a_case_that_does_not_run_passes_only_if_it_did_not_before(base, new, status):
    result = gate(suite(rows("a"), base), suite(rows("a"), new), status=status)
    assert (new is FAILED and status > 0) == ("b: no memory" in (result["gate"]["obstacle"] or ""))


def test_a_suite_cannot_be_compared_with_a_run():
    save(report_of(TWENTY, seed=0), suite(rows("a")))
    result = quern("diff", "base.json", "new.json")
    assert result.returncode == 2 and "Name two of one kind" in result.stderr

# SPDX-License-Identifier: Apache-2.0
"""quern diff on programs that really run."""
import re
from pathlib import Path

import pytest

from diff.reports import Diff, diff
from harness import quern, script, shell_line

ALLOCATION = "allocate Host scratch 2 8; deallocate Host scratch 2 8;"
COPY = "copy Host a Host b 8;"


def program(name, extra="", microseconds=100):
    steps = f"repeat 10 {{; for work {microseconds}; {extra} }};"
    return script(f"init; allocate Host a 1 1000000000; {steps} finalize", name)


def command(*arguments):
    return shell_line(*program(*arguments))


def counts_of(result):
    return {
        (count["measure"], count["subject"]): (count["base"], count["new"])
        for count in result["counts"]
        if count["measure"] != "peak_resident_bytes"
    }


@pytest.mark.parametrize(
    "extra, counts",
    [
        (
            ALLOCATION,
            {
                ("allocations", 'View "scratch" in Host'): (0, 10),
                ("peak_bytes", "Host"): (10**9, 10**9 + 8),
            },
        ),
        (
            COPY,
            {
                ("copies", '"a" in Host to "b" in Host'): (0, 10),
                ("copied_bytes", '"a" in Host to "b" in Host'): (0, 80),
            },
        ),
        ("for work;", {("calls", "work"): (10, 20)}),
    ],
    ids=["allocation", "copy", "call"],
)
def test_one_more_in_each_step_is_shown_however_small(extra, counts):
    quern("run", "--repeat=2", "-o", "base", "--", *program("a"), check=True)
    quern("run", "--repeat=3", "-o", "new", "--", *program("b", extra), check=True)
    assert counts_of(Diff("base", "new")) == counts
    assert "+10 " in diff("base", "new", "--top=1")
    assert len(Diff("base", "new", "--counts-over=0", status=1)["gate"]["grown"]) == len(counts)
    assert "Passed. No count grew" in diff("new", "base", "--counts-over=0")
    assert counts_of(Diff("--run", "--budget=1ms", command("a"), command("b", extra))) == counts


def test_counts_are_judged_from_one_execution_and_a_new_name_is_no_growth():
    for name, extra in ("a", ALLOCATION), ("b", ALLOCATION.replace("scratch", "spare")):
        quern("run", "-o", f"run-{name}", "--", *program(name, extra), check=True)
    quern("run", "-o", "more", "--", *program("c", 2 * ALLOCATION), check=True)
    diff("run-a", "run-b", "--counts-over=0")
    diff("run-a", "more", "--counts-over=100")
    text = " ".join(diff("run-a", "more", "--counts-over=99", status=1).split())
    assert 'Failed. Grown by over 99%: the allocations of View "scratch" in Host.' in text


def test_commands_take_turns_until_the_verdict_is_firm_and_leave_nothing():
    old, new = f"echo a >> log; {command('a')}", f"echo b >> log; {command('b', '', 1000)}"
    result = Diff("--run", "--fail-over=5", "--budget=200s", old, new, status=1)
    assert "work" in result["gate"]["too_slow"]
    turns = Path("log").read_text().split()
    assert len(turns) == 2 * result["new"]["executions"] < 100
    assert all(first != second for first, second in zip(turns[::2], turns[1::2]))
    assert sorted(path.name for path in Path().iterdir()) == ["a", "b", "log"]


def test_a_command_that_fails_ends_the_comparison_with_its_output():
    result = quern("diff", "--run", command("a"), "echo no such mesh; exit 4")
    assert result.returncode == 2 and "no such mesh\n" in result.stderr
    assert "status 4" in result.stderr and [path.name for path in Path().iterdir()] == ["a"]


def test_commands_without_kokkos_never_pass():
    result = quern("diff", "--run", "--fail-over=5", "true", "true")
    assert result.returncode == 2 and "neither command ran a Kokkos kernel" in result.stderr


def test_a_report_that_was_saved_with_a_filter_gets_a_warning():
    quern("run", "-o", "run", "--", *program("a"), check=True)
    Path("part.json").write_text(quern("report", "--json", "--exclude=work", "run").stdout)
    assert [warning["code"] for warning in Diff("part.json", "run")["warnings"]] == ["filtered"]
    assert Diff("run", "run")["warnings"] == []


@pytest.mark.parametrize(
    "arguments, complaint",
    [
        (["a"], "name two runs or JSON files"),
        (["--run", "old", "10", "new"], "each in quotes|not expected"),
        (["a", "b", "--budget=1s"], "--budget is for --run"),
        (["a", "b", "--strict"], "Add --fail-over"),
        (["a", "b", "--counts-over=few"], "--counts-over"),
        (["a", "b", "--json", "--markdown"], "choose one"),
        (["a", "b", "--fail-over=soon"], "--fail-over"),
        (["a", "b"], "cannot open a"),
        (["/bin/true", "/bin/true"], "is a program. Add --run"),
    ],
)
def test_a_bad_command_line_says_how_to_mend_it(arguments, complaint):
    result = quern("diff", *arguments)
    assert result.returncode == 2 and re.search(complaint, result.stderr), result.stderr

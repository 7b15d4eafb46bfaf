# SPDX-License-Identifier: Apache-2.0
"""Runs in a real repository, and the manual's recipes for it as they are written."""
import json
import os
import re
from pathlib import Path

import pytest

from diff.reports import TWENTY, add_result, diff, report_of
from harness import QUERN, SCRIPTED, SOURCE, Report, execute, output_of, quern, succeed
from timing import expect_order, timed

WHO = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in [
        ("NAME", "test"),
        ("EMAIL", "test@example.org"),
        ("DATE", "@1800000000 +0000"),
    ]
}
MANUAL = (SOURCE / "docs/reference/history.md").read_text()


def git(*words):
    return succeed("git", *words, env=WHO).stdout.strip()


def commit(microseconds):
    """Of a project whose one kernel takes that long, or which does not build."""
    Path("steps").write_text(f"init\nrepeat 12 {{\nfor work {microseconds}\n}}\nfinalize\n")
    Path("app.sh").write_text(f'#!/bin/sh\nexec "{SCRIPTED}" "$0.steps"\n')
    Path("app.sh").chmod(0o755)
    Path("CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.25)\nproject(app NONE)\n"
        "add_custom_target(app ALL cp -p ../app.sh app COMMAND cp ../steps app.steps\n"
        f"  COMMAND {'true' if microseconds else 'false'})\n"
    )
    git("add", "steps", "app.sh", "CMakeLists.txt")
    git("commit", "--allow-empty", "-m", f"Work for {microseconds} us")
    return git("rev-parse", "HEAD")


def recipe(title):
    return re.search(rf"(?s)```sh\n(#!/bin/sh\n# {title}.*?)```", MANUAL)[1]


def with_quern():
    return WHO | {"PATH": f"{QUERN.parent}:{os.environ['PATH']}", "CMAKE_GENERATOR": "Ninja"}


def test_a_run_knows_its_commit_only_where_that_is_the_programs():
    def recorded(*command, **variables):
        quern("run", "--force", "-o", "run", "--", *command, env=variables, check=True)
        return Report()["commit"], Report()["committed_unix_s"]

    git("init")
    first, second = commit(1), commit(2)
    Path("app.sh.steps").write_text(Path("steps").read_text())
    assert recorded("env", "./app.sh", GITHUB_SHA=first) == (second, 1800000000)
    assert recorded(SCRIPTED, "steps") == (None, None)
    assert recorded(SCRIPTED, "steps", CI_COMMIT_SHA=first)[0] == first
    assert recorded("./app.sh", QUERN_COMMIT="HEAD~")[0] == first
    assert recorded("./app.sh", QUERN_COMMIT="--v2 $(touch x)") == ("--v2 $(touch x)", None)
    assert recorded("./app.sh", PATH="/nowhere") == (None, None)
    assert recorded("./app.sh", QUERN_COMMIT=first[:4]) == (first[:4], None)
    Path("steps").write_text("edited")
    assert recorded("./app.sh")[0] == f"{second}-dirty"


def test_a_branch_is_not_blamed_for_lacking_a_later_gain():
    git("init")
    commits = [commit(100 + number) for number in range(14)]
    for number, name in enumerate(commits):
        times = TWENTY | ({"kernel 3": 2e-4} if number >= 10 else {})
        add_result(report_of(times, number), number, commit=name)
    for name, status in (commits[9], 0), (commits[13], 1):
        Path("new.json").write_text(json.dumps(report_of(TWENTY, 99) | {"commit": name}))
        diff("history", "new.json", "--fail-over=5", status=status)


def test_git_orders_commits_of_one_date_and_gives_their_subjects():
    git("init")
    Path("results").mkdir()
    commits = [commit(100 + number) for number in range(8)]
    for number, name in enumerate(commits):
        row = {"name": "work", "iterations": 1, "real_time": 100 + 50 * (number >= 5) + number % 2}
        document = {"context": {"GIT_COMMIT_HASH": name[:7]}, "benchmarks": [row]}
        Path(f"results/{name}.json").write_text(json.dumps(document))
    found = json.loads(output_of("history", "results", "--json"))
    assert (found["order"], [each["commit"] for each in found["changes"]]) == ("git", [commits[5]])
    assert '"Work for 105 us"' in output_of("history", "results")


@timed
def test_the_recipe_for_git_bisect_skips_a_broken_commit_and_finds_the_slow_one():
    os.mkdir("project")
    os.chdir("project")
    git("init")
    commits = [commit(time) for time in (300, 0, 300, 3000, 3000)]
    git("worktree", "add", "../good", commits[0])
    succeed(
        "sh",
        "-c",
        "cmake -S ../good -B ../good/build && cmake --build ../good/build",
        env=with_quern(),
    )
    Path("../is-fast.sh").write_text(
        recipe("is-fast.sh").replace("--fail-over 5", "--fail-over 200")
    )
    git("bisect", "start", commits[-1], commits[0])
    git("checkout", commits[1])
    succeed("git", "bisect", "run", "sh", "../is-fast.sh", env=with_quern(), timeout=200)
    assert f"skip {commits[1]}" in git("bisect", "log")
    expect_order(3, commits.index(git("rev-parse", "refs/bisect/bad")), 3)


@pytest.mark.parametrize(
    "arguments, status",
    [(["--run", "true", "false"], 125), (["--run", "false", "true"], 128), (["--filtr"], 128)],
)
def test_an_error_is_never_taken_for_a_slow_commit(arguments, status):
    assert quern("diff", "--bisect", "--fail-over=5", *arguments).returncode == status


def test_the_recipe_for_ci_keeps_its_history_on_a_branch():
    git("init", "--bare", "-b", "main", "origin")
    Path("gate.sh").write_text(recipe("gate.sh"))
    for number, keeps in enumerate(["keep", "keep", ""]):
        git("clone", "origin", f"job-{number}")
        os.chdir(f"job-{number}")
        commit(100)
        git("push", "origin", "HEAD:main")
        succeed("sh", "-c", "cmake -B build && cmake --build build", env=with_quern())
        script = Path("../gate.sh").read_text().replace("--fail-over 5", "--fail-over 100000")
        result = execute("sh", "-c", script, "gate.sh", keeps, env=with_quern())
        assert result.returncode == 0, result.stderr
        assert "work" in Path("summary.md").read_text()
        os.chdir("..")
    git("clone", "-b", "quern-history", "origin", "kept")
    assert json.loads(output_of("history", "kept", "--json"))["results"] == 2

# SPDX-License-Identifier: Apache-2.0
"""quern diff --vary runs one command under several settings."""
import json
from collections import Counter
from pathlib import Path

import pytest

from harness import SCRIPTED, output_of, quern, script
from timing import expect_near, timed


def race(command, *variations, budget="1ms", **options):
    flags = [word for variation in variations for word in ("--vary", variation)]
    return quern("diff", "--json", "--budget", budget, "--run", command, *flags, **options)


@timed
def test_the_best_setting_is_named_with_the_kernel_that_moved():
    for name, microseconds in ("slow", 3000), ("fast", 100), ("slower", 5000):
        script(f"init; repeat 20 {{; for moved {microseconds}; for still 100; }}; finalize", name)
    result = json.loads(race(f"{SCRIPTED} $SCRIPT", "SCRIPT=slow,fast,slower", budget="60s").stdout)
    assert [each["verdict"] for each in result["settings"]] == ["slower", "best", "slower"]
    assert (result["best"], result["base"]) == (1, 0)
    slow = result["settings"][0]
    assert 1 < slow["low"] <= slow["ratio"] <= slow["high"] and slow["executions"] >= 10
    moved = next(each for each in result["comparison"]["changes"] if each["label"] == "moved")
    if expect_near(moved["ratio"], 100 / 3000, rel=0.5):
        assert moved["verdict"] == "faster"


def test_every_combination_runs_with_its_values_as_they_were_typed():
    result = race(
        'printf "%s|%s\\n" "${A-unset}" "$B" >> seen',
        r"A=,{0\,1}",
        "B=$(id); x",
        "B= y,y",
        env={"A": "inherited"},
    )
    assert Counter(Path("seen").read_text().splitlines()) == {
        f"{a}|{b}": 3 for a in ("unset", "{0,1}") for b in ("$(id); x", "y")
    }
    assert json.loads(result.stdout)["settings"][0]["variables"] == {"A": None, "B": "$(id); x"}


def test_a_setting_that_fails_is_left_out_and_told_once():
    result = race("echo no slots; test $N != 8", "N=1,8,2")
    assert result.returncode == 0 and result.stderr.count("no slots\n") == 1
    assert "with N=8, so that setting is left out" in result.stderr
    assert json.loads(result.stdout)["settings"][1]["verdict"] == "failed"
    assert "failed in every setting" in race("false", "N=1,2").stderr


def test_equal_settings_have_no_winner_and_credentials_are_not_shown():
    flags = ["--run", "true", "--vary", "API_TOKEN=hunter2hunter2,swordfish123", "--budget=1ms"]
    for form in [], ["--markdown"], ["--json"]:
        text = output_of("diff", *flags, *form)
        assert ("No winner" in text or '"best": null' in text) and "hunter2" not in text


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (["--run", "true", "--vary", "N"], "a variable and its values"),
        (["--run", "true", "--vary", "N;x=1,2"], "a variable and its values"),
        (["--run", "true", "--vary", "N=1 2"], "only one setting"),
        (["--run", "true", "true", "--vary", "N=1,2"], "one command"),
        (["--run", "true", "--vary", "N=1,2", "--fail-over=5"], "no gate"),
        (["--run", "true", *(f"--vary=N{n}=1,2" for n in range(40))], "more than 256"),
    ],
)
def test_bad_arguments_are_refused_with_their_cause(arguments, cause):
    result = quern("diff", *arguments)
    assert result.returncode == 2 and cause in result.stderr

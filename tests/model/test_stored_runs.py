# SPDX-License-Identifier: Apache-2.0
"""Stored runs open whole. Each in fixtures/ is what its script gave, and never changes."""
import json
import os
import shutil
import sqlite3
from pathlib import Path

import pytest

from harness import FIXTURES, SAMPLED_RUN, STORED_RUN, Report, output_of, quern, record

MIB = 1 << 20


@pytest.fixture
def profile():
    shutil.copytree(STORED_RUN, "run")
    return next(Path("run").glob("*.qprof"))


def test_format_1_holds_what_its_script_sent():
    report = Report(STORED_RUN)
    assert report["complete"] and report.warnings == {"unbalanced-pop": 1}
    assert {kernel["name"]: kernel["calls"] for kernel in report["kernels"]} == {
        "stress": 50,
        "CalcQ": 50,
        "dot": 51,
        'initialise View "positions"': 1,
    }
    assert report.calls("regions") == {"step": 50, "forces": 50, "idle": 5}
    assert report.one("kernels", label="stress")["median_s"] == pytest.approx(0.001, rel=0.01)
    assert report.one("kernels", label="dot")["first_s"] == pytest.approx(0.003, rel=0.02)
    assert {s["space"]: s["peak_bytes"] for s in report["memory"]} == {
        "Host": 4 * MIB,
        "Cuda": 2 * MIB,
    }
    assert report.one("memory", space="Host")["never_freed"] == [{"label": "mass", "bytes": MIB}]
    assert report["copies"][0]["bytes"] == 100 * MIB and report.calls("fences") == {"halo": 50}
    assert report.calls("sections") == {"output": 5} and report.calls("marks") == {"saved": 5}
    assert report["dual_views"][0]["syncs_to_host"] == 50 and report["metadata"]["mesh"] == "cube"


def test_format_1_keeps_how_each_rank_ended():
    """Three launchers ran `app_mpich messages`, and the second then failed with 5."""
    report = Report(FIXTURES / "format-1-ranks.tar.zst")
    assert [rank["sent_messages"] for rank in report["ranks"]] == [12] * 3 and report["complete"]
    assert report["executions"][0]["exit_status"] == 5


def test_format_2_holds_a_merged_host_and_the_snapshot_of_a_lost_one():
    """Slurm ran `app_mpich end never` with a trace on two nodes, and the second was lost."""
    report = Report(FIXTURES / "format-2-lost-node.tar.zst")
    assert [rank["host"] for rank in report["ranks"]] == ["n1", "n1", "n2", "n2"]
    assert report.calls("kernels") == {"first": 4} and report["executions"][0]["signal"] == 15
    assert report.warnings == {"incomplete": 4, "host-copy": 2}


def assert_holds(new, old, place="report"):
    """Later releases may add keys, and nothing else."""
    if isinstance(old, dict):
        for key, value in old.items():
            assert_holds(new[key], value, f"{place}.{key}")
    elif isinstance(old, list):
        for pair in zip(new, old, strict=True):
            assert_holds(*pair, place)
    else:
        assert new == pytest.approx(old, rel=1e-12), place


def test_the_report_still_has_every_key_and_figure_of_schema_1():
    released = json.loads(STORED_RUN.with_suffix(".json").read_text())
    report = Report(STORED_RUN)
    assert released.pop("advice")[0].keys() <= report["advice"][0].keys()  # rules may improve
    assert_holds(report, released)


def test_a_baseline_of_schema_1_equals_its_run():
    found = json.loads(output_of("diff", "--json", STORED_RUN.with_suffix(".json"), STORED_RUN))
    assert found["counts"] == [] and [each["ratio"] for each in found["changes"]] == [1] * 8


def test_the_released_columns_still_come_first_and_have_their_figures():
    assert quern("export", STORED_RUN, "-o", "new.sqlite").returncode == 0
    old, new = sqlite3.connect(":memory:"), sqlite3.connect("new.sqlite")
    old.executescript(STORED_RUN.with_suffix(".sql").read_text())
    tables = [name for (name,) in old.execute("SELECT name FROM sqlite_master")]
    assert len(tables) == 17
    for table in tables:
        before, after = (each.execute(f"SELECT * FROM {table}") for each in (old, new))
        count = len(before.description)
        assert after.description[:count] == before.description
        assert_holds([list(row[:count]) for row in after], [list(row) for row in before], table)


def test_format_1_holds_samples_counters_and_experiments():
    report = Report(SAMPLED_RUN)
    assert report["complete"] and report.calls("kernels") == {"serve": 400, "tidy": 400}
    serve = report.one("hot_spots", label="serve")
    assert serve["cpu_s"] == pytest.approx(0.6, rel=0.1)
    assert serve["functions"][0]["function"] == "spin_until"
    assert report.one("kernels", label="tidy")["counters"]["cpu_ns"] == pytest.approx(2e8, rel=0.1)
    gains = [each["speedups"][0]["gain"]["value"] for each in report["predictions"]]
    assert gains == pytest.approx([0.375, 0.125], abs=0.01)
    assert report["causal"]["latency_s"] == pytest.approx(0.0015, rel=0.05)


def test_todays_recorder_gives_the_same_tree():
    steps = STORED_RUN.with_suffix(".script").read_text()
    assert record(steps).paths() == Report(STORED_RUN).paths()


def test_a_newer_profile_is_refused_by_name(profile):
    contents = profile.read_bytes()
    profile.write_bytes(contents[:8] + (7).to_bytes(4, "little") + contents[12:])
    result = quern("report", "run")
    assert result.returncode == 2 and f"{profile} is in format 7" in result.stderr


def test_a_newer_manifest_is_refused_by_name(profile):
    Path("run/run.json").write_text('{"format": 3, "all": "new"}')
    result = quern("report", "run")
    assert result.returncode == 2 and "run.json is in format 3" in result.stderr


@pytest.mark.parametrize(
    "make", [Path.touch, Path.mkdir, os.mkfifo, lambda path: path.symlink_to("gone")]
)
def test_one_useless_file_does_not_hide_the_others(profile, make):
    make(Path("run/other.qprof"))
    report = Report("run")
    assert not report["complete"] and report.calls("kernels")["stress"] == 50
    assert "other.qprof" in report.message("unreadable-file")


def assert_opens_as_just_begun():
    report = Report("run")
    assert not report["complete"] and "killed while it starts" in report.message("unreadable-file")
    for command in "report --all", "report --html=page", "top", "pack":
        assert quern(*command.split(), "run").returncode == 0, command
    assert "holds no events to export" in quern("export", "--format=csv", "run").stderr


@pytest.mark.parametrize("size", [0, 32768])
@pytest.mark.parametrize("has_launcher", [True, False])
def test_a_run_that_was_killed_as_it_started_opens(profile, size, has_launcher):
    profile.write_bytes(bytes(size))
    if not has_launcher:
        Path("run/run.json").unlink()
    assert_opens_as_just_begun()


def test_a_run_whose_launcher_was_killed_before_it_wrote_opens():
    Path("run").mkdir()
    Path("run/run.json").touch()
    assert_opens_as_just_begun()


def test_a_run_whose_launcher_was_killed_first_is_incomplete():
    Path("run").mkdir()
    manifest = json.loads((STORED_RUN / "run.json").read_text())
    Path("run/run.json").write_text(json.dumps(manifest | {"executions": []}))
    assert not Report("run")["complete"]


@pytest.mark.parametrize("text", ["", "[" * 1_000_000, '{"format": 1, "command": 3}'], ids=len)
def test_a_damaged_manifest_does_not_hide_the_profiles(profile, text):
    Path("run/run.json").write_text(text)
    assert Report("run").calls("kernels")["stress"] == 50


def test_the_newest_run_is_the_default(profile):
    os.utime("run", (0, 0))
    Path("run").rename("z-old")
    record("init; for new; finalize")
    Path("newer-but-no-run").mkdir()
    assert Report().calls("kernels") == {"new": 1}

# SPDX-License-Identifier: Apache-2.0
"""Reading a run never changes it."""
import shutil
from pathlib import Path

from harness import QUERN, SAMPLED, SCRIPTED, Report, library, quern, succeed

READING = [
    ["report"],
    ["report", "--all", "--html=page.html"],
    ["report", "--json"],
    ["top", "--json", "--interval=1ms"],
    ["export", "--format=folded"],
    ["export", "--format=chrome"],
    ["diff", "run"],
    ["scaling", "other"],
    ["pack"],
]


def sample_without_launcher(run, rank=0):
    """Such a run has no names for its samples, which a reader might want to store."""
    variables = {"QUERN_SAMPLE": "1", "QUERN_TRACE": "1", "QUERN_OUTPUT": run}
    variables |= {"KOKKOS_TOOLS_LIBS": library(), "PMI_RANK": str(rank)}
    succeed(shutil.copy(SAMPLED, "./app"), "split", 100, env=variables)


def state_of(run):
    return {
        path: (path.stat().st_mtime_ns, path.stat().st_ctime_ns, path.is_dir() or path.read_bytes())
        for path in [Path(run), *Path(run).iterdir()]
    }


def test_no_reading_command_changes_a_runs_bytes_or_times():
    sample_without_launcher("run")
    for rank in 0, 1:
        sample_without_launcher("other", rank)
    before = state_of("run")
    for command in READING:
        succeed(QUERN, *command, "run")
        assert state_of("run") == before, command


def test_a_pack_keeps_the_names_of_a_run_that_had_no_launcher():
    sample_without_launcher("run")
    frames = Report("run")["frames"]
    quern("pack", "run", check=True)
    shutil.copy(SCRIPTED, "app")
    assert "quern pack" in Report("run").message("no-symbols")
    assert Report("run.tar.zst")["frames"] == frames and "split::run" in str(frames)

# SPDX-License-Identifier: Apache-2.0
"""However a job ends, every rank's data can be read, and the report says where each was."""
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness import QUERN, Report, environment, execute, on_mpi
from mpi.jobs import PROGRAMS, command_for, each_form, each_mpi


@each_form
@each_mpi
@pytest.mark.parametrize("way", ["kill", "abort", "terminate"])
def test_each_rank_is_named_with_its_place(family, form, way):
    command = command_for(
        on_mpi(family, 3), [PROGRAMS / f"app_{family}", "end", way], ["--trace"], form
    )
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    job = subprocess.Popen(list(map(str, command)), env=environment(), **quiet)
    while way == "terminate" and not Path("ready").exists() and job.poll() is None:
        time.sleep(0.02)
    if way == "terminate":
        job.send_signal(signal.SIGTERM)
    job.wait(timeout=120)

    report = Report("run")
    assert not report["complete"] and report.calls("kernels") == {"first": 3}
    doomed = ["end", "doomed"] + ["MPI_Abort"] * (way == "abort")
    waiting = ["end", "waiting", "MPI_Recv"]
    assert [process["open"] for process in report["processes"]] == [waiting, waiting, doomed]
    odd_one, others = report.message("incomplete").splitlines()[1:]
    assert odd_one.startswith("- rank 2: inside ") and 'region "doomed"' in odd_one
    assert others.startswith('- ranks 0..1: inside MPI_Recv, region "waiting"')
    assert not list(Path().rglob(".quern*"))


@each_mpi
def test_a_rank_without_quern_neither_hangs_the_job_nor_goes_unnoticed(family):
    program = [PROGRAMS / f"app_{family}", "messages"]
    recorded = [QUERN, "run", "--trace", "--", *program]
    result = execute(*on_mpi(family, 1), *program, ":", "-n", 2, *recorded)
    assert result.returncode == 0 and result.stderr.count("Saved in") == 1
    report = Report()
    assert report["missing_ranks"] == [0] and report["complete"]
    assert "leaves out rank 0" in report.message("missing-ranks")
    assert report["matching"] == {"matched": 12, "unmatched": 24, "out_of_order": 0}
    assert len(list(Path().glob("quern-*"))) == 1


def test_a_rank_that_had_a_launcher_and_left_no_profile_makes_the_run_incomplete():
    recorded = [QUERN, "run", "-o", "run", "--"]
    program = [PROGRAMS / "app_mpich", "messages"]
    unseen = ["env", "QUERN_OUTPUT=/proc/none", *program]
    execute(*on_mpi("mpich", 1), *recorded, *unseen, ":", "-n", 2, *recorded, *program, check=True)
    report = Report("run")
    assert report["missing_ranks"] == [0] and not report["complete"]
    assert "no profile of rank 0" in report.message("missing-ranks")

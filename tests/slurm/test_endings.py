# SPDX-License-Identifier: Apache-2.0
"""Jobs that a real Slurm ends early."""
import os
import time
from pathlib import Path

import pytest

from harness import Report
from launch.processes import wait_until

STEP = "srun --mpi=pmi2"
INSIDE = f"{STEP} quern run -o run -- app_mpich end never"
OUTSIDE = f"quern run -o run --snapshot-ms=100 -- {STEP} app_mpich end never"


def start(cluster, line):
    job = cluster.submit(line, "-N2 --ntasks-per-node=2 --no-requeue")
    wait_until(Path("ready").exists)
    return job


def check_that_nothing_is_lost():
    report = Report("run")
    assert report.calls("kernels") == {"first": 4} and not report["complete"]
    waiting = ["end", "waiting", "MPI_Recv"]
    assert [process["open"] for process in report["processes"]] == [waiting] * 3 + [
        ["end", "doomed"]
    ]
    assert len(list(Path("run").glob("*.qhost"))) == 2 and not list(Path("run").glob("*.qprof"))
    return report


@pytest.mark.parametrize("line", [INSIDE, OUTSIDE])
def test_a_cancelled_job_keeps_every_call(cluster, line):
    cluster.run(f"scancel {start(cluster, line)}")
    cluster.wait()
    assert ("host-copy" in check_that_nothing_is_lost().warnings) == (line == OUTSIDE)


@pytest.mark.skipif("TEST_SLOW" not in os.environ, reason="Slurm takes 30 s; TEST_SLOW=1 runs it")
def test_a_job_at_its_time_limit_keeps_every_call(cluster):
    cluster.run(f"scontrol update job={start(cluster, INSIDE)} EndTime=now+1")
    assert "DUE TO TIME LIMIT" in cluster.wait(seconds=90)
    assert check_that_nothing_is_lost().warnings == {"incomplete": 4}


def test_a_lost_node_leaves_its_last_snapshot(cluster):
    """This comes last, since the node stays down."""
    start(cluster, INSIDE.replace("-o run", "-o run --snapshot-ms=100"))
    time.sleep(0.3)
    # Children go first, since a stopped process wakes when it is orphaned.
    on_node = f"$(pgrep --nslist uts --ns $(cat {cluster.folder}/n2.pid) | sort -rn)"
    cluster.run(f"all={on_node}; kill -STOP $all; kill -KILL $all")
    cluster.run("scontrol update node=n2 state=down reason=lost")
    wait_until(lambda: not Path("run/n1.qbusy").exists())
    report = check_that_nothing_is_lost()
    assert report.warnings == {"incomplete": 4, "host-copy": 2}
    assert "n2:" in report.message("host-copy")

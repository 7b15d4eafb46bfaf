# SPDX-License-Identifier: Apache-2.0
"""Jobs under a real Slurm: who is a rank of which job, and what a job leaves behind."""
import os
import re
import textwrap
import time
from collections import Counter
from pathlib import Path

import pytest

from harness import BUILD, SOURCE, Report, script, shell_line, succeed
from launch.processes import wait_until
from mpi.jobs import matrix_of
from timing import expect_near, timed

FOUR = "srun -Q -N2 -n4 --ntasks-per-node=2"
MPICH = f"{FOUR} --mpi=pmi2"
RING = {(rank, (rank + 1) % 4): (12, 312) for rank in range(4)}


def kernel(label):
    return shell_line(*script(f"init; for {label}; finalize", label))


def runs():
    return sorted(Path().glob("quern-2*"))


def kinds_of_file(run):
    return Counter(file.suffix for file in Path(run).iterdir())


@pytest.mark.parametrize(
    "line",
    [
        f"{MPICH} quern run -o run -- app_mpich messages",
        f"{FOUR} --mpi=pmix quern run -o run -- app_openmpi messages",
        f"quern run -o run -- {MPICH} app_mpich messages",
        f"PALS_RANKID=0 PALS_APID=1 {MPICH} --export=ALL quern run -o run -- app_mpich messages",
    ],
)
def test_a_job_is_exact_and_leaves_a_file_or_two_for_each_host(cluster, line):
    assert cluster.run(line).count("Saved in run.") == 1
    report = Report("run")
    assert matrix_of(report) == RING and report["complete"] and report.warnings == {}
    assert [rank["host"] for rank in report["ranks"]] == ["n1", "n1", "n2", "n2"]
    logs = {} if line.startswith("quern") else {".qranks": 2}
    assert kinds_of_file("run") == {".json": 1, ".qhost": 2} | logs
    assert cluster.left_on_nodes() == []


def test_the_steps_of_a_script_are_jobs_apart_and_a_serial_one_is_none(cluster):
    Path("steps").write_text(
        f"{kernel('mesh')}\n{MPICH} app_mpich messages\nsrun -N2 -n2 --mpi=pmi2 app_mpich unequal 3"
    )
    said = cluster.batch("quern run -o run -- sh -e steps", "-N2 -n4")
    assert "2 jobs" in said and "--job N" in said
    report = Report("run")
    assert [(job["ranks"], job["hosts"]) for job in report["jobs"]] == [(4, 2), (2, 2)]
    assert Counter(process.get("job") for process in report["processes"]) == {None: 1, 1: 4, 2: 2}
    assert report["complete"] and report.warnings == {}
    assert matrix_of(Report("run", "--job=1")) == RING
    assert Report("run", "--job=2").calls("kernels") == {"long": 3, "middle": 3, "short": 3}


def test_a_second_step_that_names_the_same_run_gets_the_next(cluster):
    steps = [f"{FOUR} quern run -o run -- {kernel(label)}" for label in ("old", "new")]
    assert cluster.batch("\n".join(steps), "-N2 -n4").count("this run goes to run-2") == 1
    assert [Report(run).calls("kernels") for run in ("run", "run-2")] == [{"old": 4}, {"new": 4}]


def batch_scripts_in_the_docs():
    for page in [SOURCE / "README.md", *SOURCE.glob("docs/**/*.md")]:
        for block in re.findall(r"(?:^    .*\n)+", page.read_text(), re.MULTILINE):
            if "#SBATCH" in block:
                yield textwrap.dedent(block)


@pytest.mark.parametrize("text", list(batch_scripts_in_the_docs()))
def test_a_documented_script_runs_again_when_requeued(cluster, text):
    """Only its size is changed, on the command line."""
    succeed("cmake", "--install", BUILD, "--prefix", "installed")
    Path("app").write_text(
        f"#!/bin/sh\n{BUILD}/tests/mpi/app_mpich unequal $((SLURM_RESTART_COUNT + 1))\n"
        'touch "ended.$SLURM_PROCID"; [ "$SLURM_RESTART_COUNT" ] || exec sleep 60\n'
    )
    Path("app").chmod(0o755)
    Path("job.sh").write_text(text)
    site = ". /usr/share/lmod/lmod/init/bash; module use installed/share/modulefiles"
    submit = "SLURM_MPI_TYPE=pmi2 sbatch --parsable -o said --nodes=2 job.sh"
    job = cluster.run(f"{site}; PATH=${{PATH#*:}}; {submit}").strip()
    wait_until(lambda: len(list(Path().glob("ended.*"))) == 2)
    cluster.run(
        f"scontrol requeue {job}; until squeue -h -t PD | grep -q .; do sleep 0.1; done;"
        f"sleep 1; scontrol update job={job} StartTime=now"
    )
    said = cluster.wait()
    assert said.count(f"run is now in run-{job}/attempt-1") == 1 and "Saved in" in said
    first, second = Report(f"run-{job}/attempt-1"), Report(f"run-{job}")
    assert first.calls("kernels") == {"long": 1, "middle": 1, "short": 1}
    assert second.calls("kernels") == {"long": 2, "middle": 2, "short": 2}
    assert (first["complete"], second["complete"]) == (False, True)


@timed
def test_profiling_one_rank_of_four_holds_up_nothing(cluster):
    def seconds(prefix):
        choose = f'[ $SLURM_PROCID != 0 ] || set -- {prefix} "$@"; exec "$@"'
        start = time.monotonic()
        cluster.run(f"{MPICH} sh -c '{choose}' sh app_mpich messages")
        return time.monotonic() - start

    alone, profiled = seconds(""), seconds("quern run -o run --")
    report = Report("run")
    assert matrix_of(report) == {(0, 1): (12, 312)} and report["complete"]
    assert report["missing_ranks"] == [1, 2, 3] and report.warnings == {"missing-ranks": 3}
    assert os.listdir() == ["run"] and cluster.left_on_nodes() == []
    expect_near(max(profiled - alone, 0), 0, abs=1)


@pytest.mark.parametrize("shell", ["srun -Q -N2 -n4 --pty bash --norc", "salloc -Q -N2 -n4"])
def test_a_command_that_is_typed_in_a_jobs_shell_is_no_rank(cluster, shell):
    Path("typed").write_text(
        f"quern run -q -o serial --repeat 2 -- {kernel('k')}\n"
        f"quern run -q -o serial -- {kernel('k')}; echo refused with $?\n"
        f"{FOUR} --overlap quern run -q -o step -- {kernel('k')}\nexit\n"
    )
    line = f"SHELL=/bin/sh script -qec '{shell}' /dev/null"
    assert "refused with 2" in cluster.run(line, input=". ./typed\n")
    serial, step = Report("serial"), Report("step")
    assert serial.calls("kernels") == {"k": 2} and serial["jobs"] == [] and serial["complete"]
    assert [rank["rank"] for rank in step["ranks"]] == [0, 1, 2, 3] and step["complete"]


@pytest.mark.parametrize("output", ["", "-o run"])
def test_each_task_of_an_array_gets_a_run(cluster, output):
    cluster.batch(f"srun quern run -q {output} -- {kernel('k')}", "--array=1-3 -N2 -n2")
    reports = [Report(run) for run in Path().iterdir() if run.is_dir()]
    assert [(each.calls("kernels"), each["complete"]) for each in reports] == [({"k": 2}, True)] * 3


def test_a_heterogeneous_job_is_one_run(cluster):
    part = "quern run -- app_mpich messages"
    said = cluster.run(f"srun -Q --mpi=pmi2 -n1 -w n1 {part} : -n3 -w n2 {part}")
    (run,) = runs()
    assert said.count("Saved in") == 1 and matrix_of(Report(run)) == RING
    assert Report(run)["complete"] and len(Report(run)["jobs"]) == 1


def test_a_folder_for_each_task_gives_complete_runs(cluster):
    cluster.run(f"{MPICH} sh -c 'exec quern run -q -o task$SLURM_PROCID -- app_mpich messages'")
    for rank in range(4):
        report = Report(f"task{rank}")
        assert matrix_of(report) == {(rank, (rank + 1) % 4): (12, 312)} and report["complete"]
        assert "wrote to another run" in report.message("missing-ranks")


def test_export_none_still_records_or_is_named(cluster):
    record = f"{BUILD}/bin/quern run --storage=snapshot -o"
    said = cluster.batch(
        f"export PATH=/usr/bin:/bin KEPT_BACK=1\n"
        f"{record} run -- {FOUR} /bin/sh -c 'echo kept back$KEPT_BACK.; {kernel('k')}'\n"
        f"{record} nothing -- {FOUR} --export=NONE {kernel('k')}",
        "--export=NONE -N2 -n4",
    )
    assert Report("run").calls("kernels") == {"k": 4} and said.count("kept back.") == 4
    assert "srun --export=NONE" in Report("nothing").message("no-events")


@pytest.mark.parametrize("mpi, is_shared", [("none", False), ("pmi2", True), ("pmix", True)])
def test_the_waits_are_analysed_under_any_kind_of_step(cluster, mpi, is_shared):
    cluster.run(f"{FOUR} --mpi=pmix quern run -q --trace -o run -- app_openmpi messages")
    said = cluster.run(f"srun -Q -N2 -n2 --mpi={mpi} quern report run --waits --json")
    assert said.count('"matched":48') == (1 if is_shared else 2)
    assert ("no MPI was found" in said) != is_shared

# SPDX-License-Identifier: Apache-2.0
"""Launchers that are started once for each rank, here by hand, with a job launcher's variables."""
import json
import os
import subprocess
from pathlib import Path

import pytest

from harness import QUERN, Report, environment, output_of, script, succeed
from timing import expect_near, timed


def slurm(job, rank, size):
    return {
        "SLURM_JOB_ID": "9",
        "SLURM_STEP_ID": job,
        "SLURM_PROCID": rank,
        "SLURM_STEP_NUM_TASKS": size,
    }


def by_hand(job, rank, size):
    return {"QUERN_JOB": job, "PMI_RANK": rank, "PMI_SIZE": size}


def start(job, size, command, *flags, launcher=by_hand):
    return [
        subprocess.Popen(
            list(map(str, [QUERN, "run", *flags, "--", *command])),
            env=environment(
                **{name: str(value) for name, value in launcher(job, rank, size).items()}
            ),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        for rank in range(size)
    ]


def finish(ranks):
    """The exit statuses, and all that was said on standard error."""
    said = "".join(rank.communicate(timeout=120)[1] for rank in ranks)
    return [rank.returncode for rank in ranks], said


def runs():
    return sorted(Path().glob("quern-2*"))


@pytest.mark.parametrize(
    "launcher",
    [
        slurm,
        lambda job, rank, size: {"PALS_APID": job, "PALS_RANKID": rank, "PMI_SIZE": size},
        lambda job, rank, size: {"FLUX_JOB_ID": job, "FLUX_TASK_RANK": rank, "FLUX_JOB_SIZE": size},
    ],
)
def test_two_jobs_at_once_in_one_folder_stay_apart(launcher):
    commands = [script(f"init; for job{job}; finalize", f"script{job}") for job in (0, 1)]
    jobs = [start(job, 8, commands[job], launcher=launcher) for job in (0, 1)]
    for job in jobs:
        statuses, said = finish(job)
        assert statuses == [0] * 8 and said.count("quern: ") == 1
    found = sorted(
        (*Report(run).calls("kernels").items(), Report(run)["complete"]) for run in runs()
    )
    assert found == [(("job0", 8), True), (("job1", 8), True)] and len(os.listdir()) == 4


def test_a_named_run_is_replaced_only_when_asked_and_only_once():
    first, second = (script(f"init; for {label}; finalize", label) for label in ("old", "new"))
    finish(start(0, 4, first, "-o", "run"))
    statuses, said = finish(start(1, 4, second, "-o", "run"))
    assert statuses == [2] * 4 and "already holds a run" in said
    assert Report("run").calls("kernels") == {"old": 4}
    assert finish(start(2, 4, second, "-o", "run", "--force"))[0] == [0] * 4
    assert Report("run").calls("kernels") == {"new": 4}


@pytest.mark.parametrize("late_s", [0, 3])
def test_each_command_of_a_jobs_script_gets_its_own_run(late_s):
    steps = f'sleep $((SLURM_PROCID == 1 ? {late_s} : 0)); "$@" && "$@"'
    twice = ["sh", "-c", steps, "sh", QUERN, "run", "--", *script("init; for k; finalize")]
    ranks = [
        subprocess.Popen(
            twice, env=environment(**slurm("0", str(rank), "4")), stderr=subprocess.PIPE, text=True
        )
        for rank in range(4)
    ]
    assert finish(ranks)[1].count("Saved in") == 2
    assert [Report(run).calls("kernels") for run in runs()] == [{"k": 4}] * 2


def test_a_command_that_one_task_ran_first_does_not_take_in_the_others():
    first = f"[ $PMI_RANK != 0 ] || {QUERN} run -q -- true; touch go$PMI_RANK"
    steps = f'{first}; until [ -e go0 ]; do sleep 0.01; done; "$@"'
    command = ["sh", "-c", steps, "sh", QUERN, "run", "--", *script("init; for k; finalize")]
    ranks = [
        subprocess.Popen(
            command,
            env=environment(**by_hand("job", str(rank), "2")),
            stderr=subprocess.PIPE,
            text=True,
        )
        for rank in range(2)
    ]
    assert finish(ranks)[0] == [0, 0]
    assert [Report(run).calls("kernels") for run in runs()] == [{}, {"k": 2}]


def test_a_batch_job_keeps_the_users_files_and_every_attempt():
    Path("checkpoint").write_text("kept")
    for restarts in range(3):
        variables = {"SLURM_JOB_ID": "9", "SLURM_RESTART_COUNT": str(restarts)}
        steps = script(f"init; for attempt{restarts + 1}; finalize")
        succeed(QUERN, "run", "-o", ".", "--force", "--", *steps, env=variables, input="")
    succeed(QUERN, "run", "-o", ".", "--", *steps, env={"SLURM_JOB_ID": "10"}, input="")
    found = [list(Report(run).calls("kernels")) for run in ("attempt-1", "attempt-2", ".", "run-2")]
    assert found == [["attempt1"], ["attempt2"], ["attempt3"], ["attempt3"]]
    assert Path("checkpoint").read_text() == "kept"


def test_a_batch_script_is_no_rank():
    variables = environment(SLURM_JOB_ID="9", SLURM_PROCID="0", SLURM_NTASKS="8")
    subprocess.run(
        [QUERN, "run", "-q", "--repeat=2", "--", *script("init; finalize")], env=variables
    )
    assert Report()["complete"] and len(Report()["executions"]) == 2


def test_the_job_fails_as_its_rank_did():
    command = [
        "sh",
        "-c",
        '"$@"; exit $((PMI_RANK == 1 ? 5 : 0))',
        "sh",
        *script("init; finalize"),
    ]
    statuses, said = finish(start(0, 3, command))
    assert statuses == [0, 5, 0] and said.count("Saved in") == 1
    assert Report()["executions"][0]["exit_status"] == 5


def test_ranks_that_cannot_write_run_all_the_same_with_one_warning():
    statuses, said = finish(start(0, 4, script("init; finalize"), "-o", "/proc/run"))
    assert statuses == [0] * 4 and said.count("\n") == 1 and "runs unrecorded" in said


@timed
def test_scaling_names_the_kernel_that_stops():
    for job, size in enumerate((1, 2, 4)):
        steps = f"init; begin for shared; sleep {400_000 // size}; end for shared;"
        steps += "begin for serial; sleep 200000; end for serial; finalize"
        finish(start(job, size, script(steps), "-o", f"on{size}"))
    strong, weak = (
        json.loads(output_of("scaling", "on4", "on1", "on2", "--json", *flags))
        for flags in ([], ["--weak"])
    )
    assert [run["ranks"] for run in strong["runs"]] == [1, 2, 4]
    times = [run["time_s"] for run in strong["runs"]]
    assert strong["runs"][2]["efficiency"] == pytest.approx(times[0] / times[2] / 4)
    assert weak["runs"][2]["efficiency"] == pytest.approx(times[0] / times[2])
    if not expect_near(times, [0.6, 0.4, 0.3], abs=0.1):
        return
    worst = strong["parts"][0]
    assert (worst["label"], worst["stops_at"]) == ("serial", 2)
    expect_near(worst["lost_s"], 0.15, abs=0.05)
    assert [part["stops_at"] for part in strong["parts"] if part["label"] == "shared"] == [None]
    assert "at 2  serial" in output_of("scaling", "on1", "on2", "on4")


def test_scaling_marks_a_run_whose_command_failed():
    for job, (size, ending) in enumerate(((1, ""), (2, "exit 3"), (3, "abort"))):
        steps = script(f"init; for work 100; finalize; {ending}")
        finish(start(job, size, steps, "-o", f"on{size}"))
    runs = json.loads(output_of("scaling", "on1", "on2", "on3", "--json"))["runs"]
    assert [run["complete"] for run in runs] == [True, False, False]


def test_many_ranks_keep_exact_totals_and_name_the_odd_one():
    steps = "init; allocate Host x 1 {0}; repeat 40 {{; for k; }}; begin for odd;"
    steps += "sleep {0}; end for odd; finalize"
    script(steps.format(1), "usual")
    program, _ = script(steps.format(1_500_000), "odd")
    choose = f"exec {program} $([ $PMI_RANK = 37 ] && echo odd || echo usual)"
    assert finish(start(0, 64, ["sh", "-c", choose], "-o", "run"))[1].count("Saved in") == 1
    report = Report("run")
    kernel, odd = (report.one("kernels", label=label) for label in ("k", "odd"))
    assert kernel["calls"] == 64 * 40 and kernel["min_s"] <= kernel["median_s"] <= kernel["max_s"]
    assert odd["ranks"]["slowest_rank"] == 37
    assert odd["ranks"]["mean_s"] == pytest.approx(odd["total_s"] / 64)
    largest = [rank for rank in report["ranks"] if rank["peak_bytes"] == {"Host": 1_500_000}]
    assert [rank["rank"] for rank in largest] == [37]

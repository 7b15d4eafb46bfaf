# SPDX-License-Identifier: Apache-2.0
"""A process is a rank because it joined an MPI job, and each job is reported by itself."""
import json
from collections import Counter
from pathlib import Path

import pytest

from harness import QUERN, Report, execute, on_mpi, output_of, quern, script, shell_line, succeed
from mpi.jobs import PROGRAMS, command_for, each_form, each_mpi, matrix_of, record


def record_script(*lines, flags=()):
    succeed(QUERN, "run", "-q", "-o", "run", *flags, "--", "sh", "-ec", "\n".join(lines))
    return Report("run")


def job(family, ranks, *arguments):
    return shell_line(*on_mpi(family, ranks), PROGRAMS / f"app_{family}", *arguments)


def serial(label):
    return shell_line(*script(f"init; for {label} 1000; finalize", label))


@each_mpi
def test_a_serial_step_is_no_rank(family):
    report = record_script(serial("mesh"), job(family, 2, "unequal", 2))
    assert [process.get("job") for process in report["processes"]] == [None, 1, 1]
    assert report.one("kernels", label="mesh")["ranks"] is None
    assert report.one("kernels", label="middle")["ranks"]["slowest_rank"] == 1
    assert report["ranks"] == Report("run", "--job=1")["ranks"]
    assert Report("run", "--rank=0").calls("kernels") == {"long": 2}


def test_a_program_beside_a_rank_is_no_rank():
    both = f"{serial('mesh')} && {PROGRAMS}/app_mpich unequal 1"
    report = record_script(shell_line(*on_mpi("mpich", 2), "sh", "-c", both))
    assert Counter(process.get("job") for process in report["processes"]) == {None: 2, 1: 2}
    assert report["complete"] and report.calls("kernels")["mesh"] == 2


def test_jobs_are_numbered_in_each_execution_and_have_their_own_figures():
    jobs = job("mpich", 3, "messages"), job("mpich", 2, "unequal", 60)
    report = record_script(*jobs, flags=["--repeat=2"])
    assert [(each["number"], each["ranks"]) for each in report["jobs"]] == [(1, 3), (2, 2)]
    assert report["complete"] and report.warnings == {}
    for each in report["jobs"]:
        alone = Report("run", "--job", each["number"])
        assert alone["efficiency"] == each["efficiency"] and alone["command"] == each["command"]
        assert len(alone["ranks"]) == each["ranks"] and alone["filtered"]
        assert (alone["ranks"] == report["ranks"]) == each["main"]
    assert set(matrix_of(Report("run", "--job=1")).values()) == {(24, 624)}
    assert "only job 2" in output_of("report", "run", "--job=2")
    assert "has no job after 2" in quern("report", "run", "--job=3").stderr


def test_jobs_that_their_launcher_does_not_name_are_told_apart():
    program = ["env", "-u", "MPI_LOCALRANKID", PROGRAMS / "app_mpich", "messages"]
    report = record_script(*(shell_line(*on_mpi("mpich", size), *program) for size in (2, 3, 3)))
    assert [each["ranks"] for each in report["jobs"]] == [2, 3, 3] and report["complete"]


def test_ranks_on_a_host_without_a_launcher_keep_their_numbers_when_killed_early():
    doomed = [PROGRAMS / "app_mpich", "end", "kill"]
    elsewhere = [":", "-n", 2, "env", "-u", "QUERN_SPOOL", *doomed]
    execute(*command_for(on_mpi("mpich", 1), doomed + elsewhere, ["--storage=snapshot"]))
    assert [rank["rank"] for rank in Report("run")["ranks"]] == [0, 1, 2]


def test_scaling_takes_only_the_main_job():
    record_script(job("mpich", 2, "unequal", 3), job("mpich", 2, "unequal", 3))
    main = Report("run").one("jobs", main=True)["number"]
    Path("run").rename("two")
    record_script(job("mpich", 1, "unequal", 3))
    parts = json.loads(output_of("scaling", "run", "two", "--json"))["parts"]
    (barrier,) = [part for part in parts if part["label"] == "MPI_Barrier"]
    alone = Report("two", "--job", main).one("mpi", call="MPI_Barrier")
    assert barrier["times_s"][1] == pytest.approx(alone["total_s"] / 2)


@each_form
@pytest.mark.parametrize("inherited", ["PALS_RANKID", "OMPI_COMM_WORLD_RANK"])
def test_an_inherited_rank_gives_way_to_the_launchers(form, inherited):
    command = command_for(on_mpi("mpich", 3), [PROGRAMS / "app_mpich", "messages"], form=form)
    succeed(*command, env={inherited: "0"})
    report = Report("run")
    assert len(matrix_of(report)) == 3 and report["complete"] and report.warnings == {}


def test_a_program_without_kokkos_gets_its_mpi_report():
    report = record("mpich", 2, "no-kokkos")
    assert report.warnings == {} and report["complete"] and "efficiency" in report
    assert "outside MPI" in report.screen and "Kokkos" not in report.screen


def test_a_kokkos_that_never_began_is_still_named():
    if not (solver := PROGRAMS / "sedov_mpich").exists():
        pytest.skip("the solver was not built")
    Path("empty.c").write_text("int nothing;")
    succeed("cc", "-shared", "-o", "other_tool.so", "empty.c")
    words = [solver, "-s", 4, "-i", 1, "--kokkos-tools-library=./other_tool.so"]
    succeed(*command_for(on_mpi("mpich", 1), words))
    assert "it picked another tool" in Report("run").message("no-events")

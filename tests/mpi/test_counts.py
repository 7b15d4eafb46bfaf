# SPDX-License-Identifier: Apache-2.0
"""Messages and bytes are exact under both families of MPI. app.c has the known figures."""
import functools
import re
from pathlib import Path

import pytest

from harness import BUILD, Report, execute, on_mpi, output_of
from mpi.jobs import PROGRAMS, command_for, each_form, each_mpi, matrix_of, record

INT = 4


def bytes_by_call(report):
    return {call["call"]: call["bytes"] for call in report["mpi"] if call["bytes"]}


@each_mpi
def test_every_way_to_send_and_receive_is_counted_and_matched(family):
    report = record(family, 3, "messages", flags=["--trace"])
    each = (12, INT * sum(range(13)))
    assert matrix_of(report) == {(0, 1): each, (1, 2): each, (2, 0): each}
    assert {(r["received_messages"], r["received_bytes"]) for r in report["ranks"]} == {each}
    assert report["matching"] == {"matched": 36, "unmatched": 0, "out_of_order": 0}
    ints = {
        "Sendrecv": 2 * 1,
        "Sendrecv_replace": 2 * 2,
        "Isend": 3 + 4,
        "Ssend": 5 + 6 + 7 + 8,
        "Send": 9 + 10 + 12,
        "Irecv": 3 + 4 + 5 + 6 + 7 + 8 + 12,
        "Recv": 9,
        "Mprobe": 10,
        "Startall": 2 * 11,
    }
    assert bytes_by_call(report) == {f"MPI_{call}": 3 * INT * n for call, n in ints.items()}
    assert report.paths()["messages/MPI_Ssend"] == 12
    assert report["complete"] and report.warnings == {}


@each_mpi
def test_a_collective_has_the_bytes_that_its_ranks_put_in(family):
    ints = {
        "Bcast": 4 * 3,
        "Gather": 4 * 2,
        "Gatherv": 10,
        "Scatter": 4 * 5,
        "Scatterv": 10,
        "Allgather": 4 * 6,
        "Allgatherv": 10,
        "Alltoall": 16 * 7,
        "Alltoallv": 16 * 2,
        "Alltoallw": 16 * 2,
        "Reduce": 4 * 8,
        "Allreduce": 4 * 9,
        "Reduce_scatter": 4 * 10,
        "Reduce_scatter_block": 16 * 3,
        "Scan": 4,
        "Iallreduce": 4 * 11,
    }
    report = record(family, 4, "collectives", flags=["--trace"])
    assert bytes_by_call(report) == {f"MPI_{call}": INT * n for call, n in ints.items()}
    assert report["messages"] == [] and report.one("mpi", call="MPI_Barrier")["calls"] == 4


@each_mpi
def test_peers_across_two_groups_and_in_windows_are_ranks_of_the_world(family):
    report = record(family, 4, "groups", flags=["--trace"])
    found = {(m["from"], m["to"]): (m["bytes"], m["accessed_bytes"]) for m in report["messages"]}
    assert found == {
        **{(rank, (rank + 2) % 4): (INT, 0) for rank in range(4)},
        **{(rank, (rank + 1) % 4): (0, 5 * INT) for rank in range(4)},
    }
    assert report["matching"] == {"matched": 4, "unmatched": 0, "out_of_order": 0}
    assert "20 B in 1 one-sided call" in output_of("report", "--mpi")


@each_mpi
def test_threads_may_call_at_once(family):
    report = record(family, 2, "threads", flags=["--trace"])
    assert matrix_of(report) == {(0, 1): (40, 40 * INT), (1, 0): (40, 40 * INT)}
    assert report["matching"] == {"matched": 80, "unmatched": 0, "out_of_order": 0}


@each_mpi
def test_a_thread_may_free_what_another_is_sending_with(family):
    assert matrix_of(record(family, 2, "threads", "free")) == {(0, 1): (1, 10 * INT)}


@each_mpi
def test_a_handle_that_is_used_again_is_not_taken_for_the_old_one(family):
    assert bytes_by_call(record(family, 2, "reused")) == {"MPI_Alltoallv": 2 * INT}


@each_mpi
def test_an_mpi_that_a_module_loads_is_found(family):
    module = [PROGRAMS / "module_loader", PROGRAMS / f"libmodule_{family}.so", "messages"]
    assert execute(*command_for(on_mpi(family, 2), module)).returncode == 0
    assert matrix_of(Report("run"))[0, 1] == (12, 78 * INT)


@functools.cache
def run_with_open_mpis_own_count(ranks, *program):
    """Gives the program's output, and what Open MPI's monitor saw it send."""
    monitor = {"enable": "2", "enable_output": "3", "filename": "seen"}
    variables = [f"OMPI_MCA_pml_monitoring_{key}={value}" for key, value in monitor.items()]
    result = execute("env", *variables, *on_mpi("openmpi", ranks), *program)
    text = "".join(path.read_text() for path in Path().glob("seen.*.prof"))
    rows = re.findall(r"^E\t(\d+)\t(\d+)\t(\d+) bytes\t(\d+) msgs", text, re.MULTILINE)
    if not rows:
        pytest.skip("this Open MPI has no monitor")
    return result.stdout, {(int(a), int(b)): (int(n), int(size)) for a, b, size, n in rows}


def answers(output):
    return re.findall(r"(?:Iteration count|Origin Energy|AbsDiff|RelDiff) *=.*", output)


@each_form
@each_mpi
def test_the_solver_on_eight_ranks_keeps_its_answer_and_has_exact_traffic(family, form):
    flags = ["-s", 3, "-i", 3]
    output, matrix = run_with_open_mpis_own_count(8, PROGRAMS / "sedov_openmpi", *flags)
    report = record(family, 8, *flags, form=form, program="sedov")
    assert answers(report.stdout) == answers(output) != []
    assert matrix_of(report) == matrix and len(matrix) == 8 * 7
    # Masses go once and forces in each step. Across a face, each step's gradients go too.
    assert {messages for messages, _ in matrix.values()} == {1 + 3, 1 + 2 * 3}
    assert [process["rank"] for process in report["processes"]] == list(range(8))
    assert report["complete"] and report.warnings == {} and "8 ranks" in report.screen
    assert report.paths()["step/nodes/exchange corner forces/MPI_Isend"] == 3 * 8 * 7
    assert not list(Path().rglob(".quern*"))


@each_form
def test_the_trilinos_solver_keeps_its_answer_and_has_exact_traffic(form):
    program = [BUILD / "tests/tpetra/tpetra_cg", 10]
    if not program[0].exists():
        pytest.skip("Tpetra is not installed")
    output, matrix = run_with_open_mpis_own_count(8, *program)
    result = execute(*command_for(on_mpi("openmpi", 8), program, ["--trace"], form))
    assert (result.returncode, result.stdout) == (0, output)
    report = Report("run")
    assert matrix_of(report) == matrix and report["matching"]["unmatched"] == 0

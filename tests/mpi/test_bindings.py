# SPDX-License-Identifier: Apache-2.0
"""One program gives the same figures in C and in each of Fortran's bindings.

TEST_MPI_PREFIXES may list more installations to try, separated by colons.
"""
import os
import re
import shutil
from pathlib import Path

import pytest

from harness import SANITIZE, SOURCE, WITH_MPI_VARIABLES, record, succeed
from mpi.jobs import PROGRAMS, matrix_of

INT = 4
PREFIXES = filter(None, os.environ.get("TEST_MPI_PREFIXES", "").split(":"))
pytestmark = [
    pytest.mark.skipif(bool(SANITIZE), reason="these programs have no sanitizer"),
    pytest.mark.parametrize(
        "tools", ["{}.openmpi", "{}.mpich", *(p + "/bin/{}" for p in PREFIXES)]
    ),
]

# For each function, its calls and the integers that they move, on all three ranks.
EXPECTED = {
    "Init": (3, 0),
    "Comm_dup": (3, 0),
    "Irecv": (15, 15 * 3),
    "Isend": (15, 15 * 3),
    "Waitall": (15, 0),
    "Sendrecv": (3, 3 * 2 * 4),
    "Send": (1, 7),
    "Recv": (1, 7),
    "Recv_init": (3, 0),
    "Send_init": (3, 0),
    "Startall": (3, 3 * 2 * 2),
    "Wait": (6, 0),
    "Request_free": (6, 0),
    "Bcast": (3, 3 * 6),
    "Allgather": (3, 3 * 5),
    "Allreduce": (3, 3),
    "Barrier": (3, 0),
    "Comm_free": (3, 0),
    "Finalize": (3, 0),
}


def run_compiler(tools, name, *arguments):
    if not shutil.which(tools.format(name)) or not shutil.which("gfortran"):
        pytest.skip(f"{tools.format(name)} or gfortran is not installed")
    compilers = {"OMPI_CC": "cc", "MPICH_CC": "cc", "OMPI_FC": "gfortran", "MPICH_FC": "gfortran"}
    return succeed(tools.format(name), *arguments, env=compilers).stdout


@pytest.mark.parametrize("binding", ["C", "MPIF_H", "USE_MPI", "USE_MPI_F08"])
def test_counts_bytes_and_matches_are_exact(tools, binding):
    compiler, source = ("mpicc", "bindings.c") if binding == "C" else ("mpifort", "bindings.F90")
    run_compiler(tools, compiler, f"-D{binding}", SOURCE / "tests/mpi" / source, "-o", "program")
    job = [*WITH_MPI_VARIABLES, tools.format("mpiexec"), "-n", 3, "./program"]
    report = record(job, "--trace", stdout="30\n")
    assert {call["call"]: (call["calls"], call["bytes"]) for call in report["mpi"]} == {
        f"MPI_{name}": (calls, INT * ints) for name, (calls, ints) in EXPECTED.items()
    }
    ring = (7, INT * (5 * 3 + 4 + 2))
    assert matrix_of(report) == {(0, 1): (8, ring[1] + 7 * INT), (1, 2): ring, (2, 0): ring}
    assert report["matching"] == {"matched": 22, "unmatched": 0, "out_of_order": 0}


# What the parameter with each of calls.hpp's letters must be declared as.
DECLARATIONS = {
    "C": r"MPI_(Comm|Win) \w+",
    "NF": r"MPI_(Comm|Win) \* ?\w+",
    "cu": r"{count} \w*coun?t",  # Open MPI has misspelt one
    "VW": r"const {count} (\* ?\w*counts|\w*counts\[\])",
    "tv": r"MPI_Datatype \w+",
    "TU": r"const MPI_Datatype \w+\[\]",
    "b": r"const void \* ?sendbuf",
    "p": r"int (dest|target_rank)",
    "g": r"int (send)?tag",
    "r": r"int root",
    "s": r"int source",
    "S": r"MPI_Status (\* ?\w+|\w+\[\])",
    "f": r"int \* ?flag",
    "RQ": r"MPI_Request (\* ?\w+|\w+\[\])",
    "n": r"int (in)?count",
    "i": r"int \* ?inde?x",
    "o": r"int \* ?outcount",
    "I": r"int \w*indices\[\]",
}


def test_the_table_of_functions_agrees_with_mpi_h(tools):
    Path("header.c").write_text("#include <mpi.h>\n")
    header = " ".join(run_compiler(tools, "mpicc", "-E", "-P", "header.c").split())
    declared = dict(re.findall(r"\bint (MPI_\w+) ?\(([^()]*)\)", header))
    table = [line.split(":") for line in succeed(PROGRAMS / "list_functions").stdout.split()]
    checked = [(name, letters) for name, letters in table if name in declared]
    assert len(checked) > 150
    for name, letters in checked:
        parameters = [each.strip() for each in declared[name].split(",") if each != "void"]
        assert len(parameters) == len(letters), name
        count = "MPI_Count" if name.endswith("_c") else "int"
        for letter, parameter in zip(letters, parameters):
            patterns = [pattern for key, pattern in DECLARATIONS.items() if letter in key]
            assert letter == "." or re.fullmatch(patterns[0].format(count=count), parameter), name

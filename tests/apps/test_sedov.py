# SPDX-License-Identifier: Apache-2.0
"""quern-sedov against LULESH's published answers and the analytic solution."""
import os
import re
import resource
from pathlib import Path
from xml.etree import ElementTree

import pytest

from harness import BUILD, SANITIZE, SEDOV, Report, execute, on_ranks, quern

WITHOUT_MPI = BUILD / "tests/sedov_without_mpi"
KEYS = [
    "Problem size",
    "MPI tasks",
    "Iteration count",
    "Final Origin Energy",
    "MaxAbsDiff",
    "TotalAbsDiff",
    "MaxRelDiff",
    "Elapsed time",
    "Grind time (us/z/c)",
    "FOM",
    "Shock radius",
]


def figures(*command, **options):
    result = execute(*command, **options)
    assert result.returncode == 0, result.stderr
    return {
        key: float(re.search(re.escape(key) + r"\s*=\s*(\S+)", result.stdout)[1]) for key in KEYS
    }


def pieces(steps):
    meshio = pytest.importorskip("meshio")
    index = ElementTree.parse(f"sedov-{steps}.pvtu")
    return [meshio.read(piece.get("Source")) for piece in index.iter("Piece")]


def cells(steps):
    """Each element's exact state, by the position of its first corner."""
    return {
        tuple(piece.points[nodes[0]]): [
            float(piece.cell_data[name][0].ravel()[cell])
            for name in ("energy", "pressure", "relative_volume")
        ]
        for piece in pieces(steps)
        for cell, nodes in enumerate(piece.cells_dict["hexahedron"])
    }


@pytest.mark.parametrize(
    "ranks, flags, steps, energy",
    [
        (None, "-s 5", 72, 7.853665e03),
        (None, "-s 10 -i 10", 10, 2.596764e05),
        (1, "-s 10", 231, 2.720531e04),
        (8, "-s 5", 231, 2.720531e04),
        (2, "--edge 5", 72, 7.853665e03),
        (3, "--edge 10", 231, 2.720531e04),
        (None, "-s 5 -r 1", 72, 7.853665e03),
        (None, "-s 5 -r 40 -b 3 -c 4", 72, 7.853665e03),
    ],
)
def test_the_answers_are_the_published_ones(ranks, flags, steps, energy):
    found = figures(*([*on_ranks(ranks), SEDOV] if ranks else [WITHOUT_MPI]), *flags.split())
    assert (found["Iteration count"], found["MPI tasks"], found["Problem size"]) == (
        steps,
        ranks or 1,
        int(flags.split()[1]),
    )
    assert found["Final Origin Energy"] == pytest.approx(energy, rel=1e-6)
    assert max(found[key] for key in ("MaxAbsDiff", "TotalAbsDiff", "MaxRelDiff")) < 1e-8


@pytest.mark.parametrize("steps", [150, 231])
def test_the_shock_is_within_an_element_of_the_analytic_radius(steps):
    output = execute(WITHOUT_MPI, "-s", 10, "-i", steps, "-p").stdout
    time = float(re.findall(r"cycle = \d+, time = (\S+),", output)[-1])
    crest, foot = map(float, re.search(r"Shock radius\s*=\s*(\S+) to (\S+)", output).groups())
    assert crest == pytest.approx((time / 0.01) ** 0.4, abs=1.125 / 10) and crest < foot


def test_the_figure_of_merit_is_thousands_of_updates_a_second():
    found = figures(*on_ranks(2), SEDOV, "--edge", 10)
    assert found["FOM"] == pytest.approx(231 / found["Elapsed time"], rel=0.01)
    assert found["Grind time (us/z/c)"] == pytest.approx(2 * 1000 / found["FOM"], rel=0.01)


def test_no_bit_depends_on_the_number_of_threads_or_ranks():
    flags = ["--edge", 7, "-i", 60, "-v"]
    figures(WITHOUT_MPI, *flags, env={"OMP_NUM_THREADS": "1"})
    expected = cells(60)
    assert len(expected) == 7**3
    figures(WITHOUT_MPI, *flags, env={"OMP_NUM_THREADS": "3"})
    assert cells(60) == expected
    for ranks in 7, 12:
        figures(*on_ranks(ranks), SEDOV, *flags)
        assert cells(60) == expected


def test_the_written_mesh_has_vtks_corner_order_and_the_blasts_energy():
    assert execute(WITHOUT_MPI, "-s", 3, "-i", 0, "-v", "-f", 4, "-q").stdout == ""
    (mesh,) = pieces(0)
    assert (mesh.points[mesh.cells_dict["hexahedron"][0]] / 0.375).tolist() == [
        [0, 0, 0],
        [1, 0, 0],
        [1, 1, 0],
        [0, 1, 0],
        [0, 0, 1],
        [1, 0, 1],
        [1, 1, 1],
        [0, 1, 1],
    ]
    assert mesh.cell_data["energy"][0].sum() == pytest.approx(3.948746e7 / 15**3)
    assert mesh.point_data["velocity"].shape == (64, 3)


def test_its_profile_has_phases_labels_and_a_progress_point():
    quern("run", "--", WITHOUT_MPI, "-s", 8, "-i", 20)
    report = Report()
    assert report.warnings == {} and report.calls("marks") == {"step": 20}
    assert report.paths()["step/nodes/stress and hourglass forces"] == 20
    assert {kernel["origin"] for kernel in report["kernels"]} <= {"user", "kokkos"}
    for space in report["memory"]:
        assert space["never_freed"] == [] and all(
            view["label"] not in ("", "no-label") for view in space["views"]
        )


def test_the_memory_that_it_asks_for_is_what_it_takes():
    quern("run", "--", WITHOUT_MPI, "-s", 40, "-i", 0)
    taken = (
        max(space["peak_bytes"] for space in Report()["memory"]) / 41**3
    )  # bytes for each node
    refusal = execute(WITHOUT_MPI, "-s", 9999).stderr
    asked = float(re.search(r"needs (\S+) GiB", refusal)[1]) * 2**30 / 10_000**3
    assert taken <= asked <= 1.2 * taken


@pytest.mark.parametrize(
    "flags, status, words",
    [
        ("-x", 2, "-x is not an option"),
        ("--size 3", 2, "--size is not an option"),
        ("-i", 2, "-i needs a value"),
        ("--edge 3x", 2, 'not "3x"'),
        ("--edge 0", 2, "from 1 to"),
        ("-s 5 --edge 5", 2, "use one"),
        ("-s 15", 2, "use --edge 22"),
        ("--edge 2", 2, "edge of at least 3"),
        ("--edge 6 -r 99 -b 9", 2, "Lower -b"),
        ("--edge 20000", 1, "does not fit in memory"),
        ("--edge 6 --step 0.005", 1, "negative volume after step"),
    ],
)
def test_every_rank_ends_with_one_clear_message(flags, status, words):
    result = execute(
        *on_ranks(3), "sh", "-c", '"$@"; echo "status $?"', "sh", SEDOV, *flags.split()
    )
    assert result.stdout.count(f"status {status}") == 3
    assert result.stderr.count("quern-sedov: ") == 1 and words in result.stderr


@pytest.mark.skipif(bool(SANITIZE), reason="a sanitizer needs terabytes of addresses")
def test_an_allocation_that_fails_is_explained():
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (600 << 20, 600 << 20))

    result = execute(WITHOUT_MPI, "-s", 120, preexec_fn=limit)
    assert result.returncode == 1 and "does not fit in memory" in result.stderr


def test_a_mesh_that_one_rank_cannot_write_leaves_no_index():
    Path("sedov-1-1.vtu").mkdir()
    result = execute(*on_ranks(2), SEDOV, "--edge", 4, "-i", 1, "-v")
    assert result.returncode == 1 and "cannot write sedov-1-1.vtu" in result.stderr
    assert sorted(os.listdir()) == ["sedov-1-0.vtu", "sedov-1-1.vtu"]


@pytest.mark.skipif(bool(SANITIZE), reason="only an optimised build has these stacks")
def test_samples_of_all_threads_show_a_kernels_own_lines():
    result = quern("run", "-o", "run", "--sample", "--", WITHOUT_MPI, "-s", 20, "-i", 80, "-q")
    assert result.returncode == 0
    report = Report("run")
    if report["kokkos"]["backend"] not in ("Serial", "OpenMP"):
        pytest.skip("the kernels do not run on the host")
    kernel = report.one("tree", label="stress and hourglass forces")
    stacks = [stack for stack in report["stacks"] if stack["id"] == kernel["id"]]
    threads = {"calling", "worker"} if report["kokkos"]["backend"] == "OpenMP" else {"calling"}
    assert {stack["thread"] for stack in stacks} == threads
    frames = [[report["frames"][index] for index in stack["frames"]] for stack in stacks]
    assert not any(frame["function"].startswith("Kokkos::") for each in frames for frame in each)
    assert {Path(each[0]["file"]).name for each in frames if len(each) > 1} == {"nodes.cpp"}

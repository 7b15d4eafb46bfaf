# SPDX-License-Identifier: Apache-2.0
"""Against the real Kokkos that the build found. programs/kokkos_app.cpp has the known figures."""
import sys

import pytest

from harness import BUILD, KOKKOS_APP, Report, execute, library, quern

VECTOR_BYTES = 8 * 100_000
MODULE = BUILD / "tests/libkokkos_module.so"
IS_SHARED = "kokkoscore" in execute("ldd", KOKKOS_APP).stdout


def record(scenario, **options):
    result = quern("run", "-q", "-o", "run", "--", KOKKOS_APP, scenario, **options)
    return result, Report("run")


def version_of(report):
    return tuple(int(part) for part in report["kokkos"]["version"].split("."))


def test_the_program_prints_and_ends_as_it_does_alone():
    alone = execute(KOKKOS_APP, "counts")
    result, report = record("counts")
    assert (result.returncode, result.stdout, result.stderr) == (0, alone.stdout, alone.stderr)
    assert report["complete"] and report.warnings == {}


def test_counts_are_exact():
    _, report = record("counts")
    kernels = {
        k["label"]: (k["kind"], k["calls"]) for k in report["kernels"] if k["origin"] == "user"
    }
    assert kernels == {"axpy": ("for", 21), "dot": ("reduce", 7), "prefix": ("scan", 7)}
    assert {"step": 7, "step/stage": 21, "step/stage/axpy": 21}.items() <= report.paths().items()
    assert report.calls("marks") == {"stepped": 7, "before Kokkos": 1}
    assert report.calls("sections") == {"output": 1} and report["metadata"]["mesh"] == "cube"
    assert report.one("kernels", label="axpy")["backend"] == report["kokkos"]["backend"]
    assert report["kokkos"]["openmp_threads"] == {"OpenMP": 2}.get(report["kokkos"]["backend"])
    assert report.calls("fences").get("halo") == (4 if version_of(report) >= (3, 5) else None)
    assert not any("Tool" in fence["label"] for fence in report["fences"])


def test_bytes_are_exact():
    _, report = record("counts")
    host = report.one("memory", space="Host")
    views = {view["label"]: view for view in host["views"] if "Kokkos::" not in view["label"]}
    assert {label: (v["allocations"], v["allocated_bytes"]) for label, v in views.items()} == {
        "x": (1, VECTOR_BYTES),
        "y": (1, VECTOR_BYTES),
        "scratch": (7, 7 * VECTOR_BYTES // 2),
        "table": (1, 4096),
    }
    assert [views[label]["at_peak_bytes"] for label in ("x", "y", "scratch", "table")] == [
        VECTOR_BYTES,
        VECTOR_BYTES,
        VECTOR_BYTES // 2,
        0,
    ]
    assert host["peak_bytes"] == sum(view["bytes"] for view in host["at_peak"])
    assert host["never_freed"] == [{"label": "table", "bytes": 4096}]
    assert {(c["from"], c["to"]): (c["calls"], c["bytes"]) for c in report["copies"]} == {
        ("y", "x"): (7, 7 * VECTOR_BYTES),
        ("Scalar", "x"): (1, VECTOR_BYTES),
    }


def test_kokkos_own_kernels_are_charged_to_their_view():
    _, report = record("counts")
    kernel = report.one("kernels", view="scratch")
    assert (kernel["name"], kernel["calls"]) == ('initialise View "scratch"', 7)
    views = {view["label"]: view for view in report.one("memory", space="Host")["views"]}
    assert views["scratch"]["setup_s"] == kernel["total_s"] > 0
    assert views["x"]["written_s"] == pytest.approx(
        sum(copy["total_s"] for copy in report["copies"])
    )


def test_kernels_of_known_length_are_timed_within_two_percent():
    result, report = record("durations")
    for milliseconds, line in zip((1, 10), result.stdout.splitlines(), strict=True):
        kernel = report.one("kernels", label=f"{milliseconds} ms")
        # A busy machine stretches some calls, but then it stretches the program's own clock too.
        inside, around = map(float, line.split())
        assert inside * 0.998 <= kernel["total_s"] <= around * 1.002
        undisturbed = around < 1.01 * 0.2
        assert kernel["min_s"] >= milliseconds / 1000 * 0.998
        assert kernel["median_s"] <= (
            milliseconds / 1000 * 1.02 if undisturbed else kernel["max_s"]
        )


def test_unlabelled_kernels_are_named_after_their_function_or_functor():
    _, report = record("unlabelled")
    kernels = [kernel for kernel in report["kernels"] if kernel["origin"] == "unlabelled"]
    names = {kernel["name"].split("::")[-1] for kernel in kernels}
    by_place = {"kokkos_app.cpp:29", "kokkos_app.cpp:37"}  # all that Clang tells a newer Kokkos
    assert names ^ {"Integrator/Predict"} in ({"relax", "extremes"}, by_place)
    assert all(len(kernel["label"]) > len(kernel["name"]) for kernel in kernels)


def test_a_kill_inside_a_kernel_names_it():
    result, report = record("killed")
    assert result.returncode == -9 and report.calls("kernels") == {"doomed": 4}
    assert report["processes"][0]["open"] == ["solve", "doomed"]


def test_regions_in_worker_threads_do_not_count_the_kernel_twice():
    _, report = record("workers")
    assert report.calls("regions") == {"item": 64}
    assert Report("run", "--region=item")["time"]["total_s"] > 0
    assert report["time"]["threads"] == 1 and report["time"]["total_s"] <= report["wall_s"]


@pytest.mark.parametrize("variable", ["KOKKOS_TOOLS_LIBS", "KOKKOS_PROFILE_LIBRARY"])
def test_a_tool_that_is_already_set_gives_way(variable):
    result, report = record("counts", env={variable: "/opt/kp_other.so"})
    assert result.stderr.count("\n") == 1 and "/opt/kp_other.so" in result.stderr
    assert report.calls("kernels")["axpy"] == 21


@pytest.mark.parametrize("variable", ["KOKKOS_TOOLS_LIBS", "KOKKOS_PROFILE_LIBRARY"])
def test_a_tool_that_a_job_script_sets_gives_way_too(variable):
    result = quern("run", "-q", "--", "env", f"{variable}=/opt/kp_other.so", KOKKOS_APP, "counts")
    assert (result.returncode, result.stderr) == (0, "")
    report = Report()
    assert report.calls("kernels")["axpy"] == 21 and "kp_other" in report.message("tool-displaced")


def test_timers_that_take_kokkos_callbacks_share_them_with_quern():
    result, report = record("timers")
    assert result.stdout == execute(KOKKOS_APP, "timers").stdout
    assert result.stdout in ("10 10\n", "20 10\n")  # on OpenMP, a copy is a kernel too
    counts = report.calls("kernels")["update"], report.one("copies", to="y")["calls"]
    assert report.calls("marks")["timed"] == 10
    if IS_SHARED:
        assert counts == (10, 10) and report.warnings == {}
    else:  # the change is noticed at the first copy
        assert counts == (9, 10) and "kernels" in report.message("callbacks-taken")


@pytest.mark.skipif(not IS_SHARED, reason="with a static Kokkos, a pause cannot be seen")
def test_a_report_says_that_the_program_paused_the_tools():
    _, report = record("paused")
    assert report.calls("kernels")["resumed"] == 1 and "callbacks-taken" in report.warnings


def test_kokkos_own_variable_is_enough():
    _, launched = record("counts")
    variable = "KOKKOS_TOOLS_LIBS" if version_of(launched) >= (3, 7) else "KOKKOS_PROFILE_LIBRARY"
    result = execute(KOKKOS_APP, "counts", env={variable: library(), "QUERN_OUTPUT": "a/b"})
    assert (result.returncode, result.stderr) == (0, "")
    assert Report("a/b").paths() == launched.paths()


@pytest.mark.skipif(not MODULE.exists(), reason="it takes a shared Kokkos, and no sanitizer")
def test_a_kokkos_that_python_loads_is_recorded_like_a_program():
    _, linked = record("counts")
    steps = f"""import ctypes
module = ctypes.CDLL({str(MODULE)!r}, ctypes.RTLD_LOCAL)
module.main(2, (ctypes.c_char_p * 3)(b"module", b"counts", None))"""
    result = quern("run", "-q", "-o", "loaded", "--", sys.executable, "-c", steps)
    assert (result.returncode, result.stderr) == (0, "")
    assert Report("loaded")["complete"] and Report("loaded").paths() == linked.paths()


@pytest.mark.skipif(
    not (BUILD / "tests/tpetra/tpetra_cg").exists(), reason="Tpetra is not installed"
)
def test_trilinos_solver_makes_the_calls_that_its_iterations_imply():
    result = quern(
        "run", "-e", "LSAN_OPTIONS=detect_leaks=0", "--", BUILD / "tests/tpetra/tpetra_cg", 12
    )
    iterations = int(result.stdout.split()[2])
    regions = Report().calls("regions")
    assert regions["KokkosBlas::axpby[ETI]"] == 3 * iterations
    assert regions["KokkosBlas::dot[ETI]"] == 2 * iterations + 1

# SPDX-License-Identifier: Apache-2.0
"""What any run of a real Kokkos program says of its kernels' places, its steps and its peak."""
import shutil
from pathlib import Path

import pytest

from harness import KOKKOS_APP, SOURCE, Report, output_of, record, succeed

LINES = (SOURCE / "tests/programs/kokkos_app.cpp").read_text().splitlines()
FIRST = LINES.index("void places() {")


def line_of(text):
    return next(number for number, line in enumerate(LINES, 1) if number > FIRST and text in line)


@pytest.fixture
def report():
    return record([KOKKOS_APP, "places"], stdout="")


def test_a_kernel_has_the_file_and_line_of_its_launch(report):
    source = report.one("kernels", label="physics::Written")["source"]
    assert (Path(source["file"]).name, source["line"]) == ("kokkos_app.cpp", line_of("Written"))
    assert f"kokkos_app.cpp:{source['line']}" in output_of("report", "run", "--kernels")


def test_kernels_that_share_a_label_are_told_apart(report):
    sources = report.one("kernels", label="update")["sources"]
    assert {each["line"]: each["calls"] for each in sources} == {
        line_of("+= 1"): 12,
        line_of("*= 2"): 24,
    }
    assert "launched from several places" in output_of("report", "run", "--kernels")


def test_without_debug_information_a_kernel_has_its_function():
    succeed("strip", "--strip-debug", "-o", "app", KOKKOS_APP)
    source = record(["./app", "places"], stdout="").one("kernels", label="update")["source"]
    assert source == {"file": None, "line": None, "function": "physics::places"}


def test_the_places_outlast_the_program():
    shutil.copy(KOKKOS_APP, "app")
    before = record(["./app", "places"], "-q", stdout="").one("kernels", label="update")
    Path("app").unlink()
    assert Report("run").one("kernels", label="update")["sources"] == before["sources"] != []


def test_a_functors_name_is_no_label_and_needs_none(report):
    assert report.one("kernels", name="Damping")["origin"] == "unlabelled"
    assert report.one("kernels", label="physics::Written")["origin"] == "user"
    assert "unlabelled-kernels" not in [each["code"] for each in report["advice"]]


def test_steps_are_found_without_regions(report):
    assert report["steps"]["count"] in (12, 11)  # a first step that was stalled passes for set-up
    assert [(each["name"], round(each["calls"])) for each in report["step_kernels"]] == [
        ("update", 3),
        ("Damping", 1),
        ("physics::Written", 1),
    ]


def test_the_old_copy_of_a_view_that_grows_is_named(report):
    (view,) = [each for each in report["memory"][0]["views"] if each["label"] == "x"]
    assert view["needless_at_peak_bytes"] == pytest.approx(3 * 800_000, abs=256)
    assert report.one("advice", code="overlap-at-peak")["subject"] == "x"
    assert "the old copy of x" in output_of("report", "run", "--memory")

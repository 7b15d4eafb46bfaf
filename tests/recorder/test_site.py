# SPDX-License-Identifier: Apache-2.0
"""A centre's default: every job leaves a quiet profile in one folder of limited size."""
import json
import os
import re
import shutil
import stat
from pathlib import Path

import pytest

from harness import HIP, KOKKOS_APP, SOURCE, Report, execute, library, quern, script, shell_line
from harness import site_library

WORK = "init; for k; finalize"


@pytest.fixture(autouse=True)
def site(in_an_empty_folder):
    folder = Path("../site").resolve()
    folder.mkdir()
    return folder


def site_variables():
    return {"LD_PRELOAD": site_library(), "QUERN_SITE_DIR": str(Path("../site").resolve())}


def run_job(steps=WORK, stdout="done\n", **variables):
    """Returns the site's runs afterwards."""
    result = execute(*script(steps), env=site_variables() | variables)
    assert (result.returncode, result.stdout, result.stderr) == (0, stdout, "")
    assert [path.name for path in Path().iterdir()] == ["script"]
    return sorted(path for path in Path("../site").iterdir() if path.is_dir())


def as_rank(rank, size):
    return {"OMPI_COMM_WORLD_RANK": str(rank), "OMPI_COMM_WORLD_SIZE": str(size)} | {
        "PMIX_NAMESPACE": "job"
    }


def test_a_job_leaves_a_private_profile_and_nothing_else(storage):
    (run,) = run_job(QUERN_TRACE="1", QUERN_GPU="nonsense", QUERN_STORAGE=storage)
    assert Report(run).calls("kernels") == {"k": 1} and Report(run)["complete"]
    assert [path.suffix for path in run.iterdir()] == [".qprof"]
    assert stat.S_IMODE(run.stat().st_mode) == 0o700


def test_the_folders_group_may_read_if_runs_inherit_it(site):
    site.chmod(0o3777)
    (run,) = run_job()
    assert run.stat().st_mode & 0o077 == 0o050


@pytest.mark.parametrize(
    "variables",
    [{"QUERN_SITE": "0"}, {"QUERN_SITE": "off"}, {"QUERN_SITE_DIR": "/missing"}, as_rank(1, 2)],
    ids=str,
)
def test_nothing_is_recorded_and_nothing_is_said(variables):
    assert run_job(**variables) == []


def test_no_kernel_is_fenced():
    run_job(f"init; for k 0 {HIP}; print-fences; finalize", stdout="0 fences\ndone\n")


def test_the_users_own_runs_go_where_they_always_do(site):
    variables = site_variables()
    assert "replaced" not in quern("run", "-o", "a", "--", *script(WORK), env=variables).stderr
    execute(*script(WORK), env=variables | {"KOKKOS_TOOLS_LIBS": library(), "QUERN_OUTPUT": "b"})
    loads_module = f"LD_PRELOAD='{variables['LD_PRELOAD']}':$LD_PRELOAD {shell_line(*script(WORK))}"
    quern("run", "-o", "c", "--", "sh", "-c", loads_module, env=variables)
    assert [Report(run).calls("kernels") for run in "abc"] == [{"k": 1}] * 3
    assert not list(site.iterdir())


@pytest.mark.parametrize("variable", [None, "KOKKOS_TOOLS_LIBS", "KOKKOS_PROFILE_LIBRARY"])
def test_real_kokkos_prints_and_ends_as_it_does_without_the_module(site, variable):
    own = {variable: "/opt/kp_other.so"} if variable else {}
    alone, result = (
        execute(KOKKOS_APP, "counts", env=own | more) for more in ({}, site_variables())
    )
    assert (result.returncode, result.stdout, result.stderr) == (0, alone.stdout, alone.stderr)
    knows_variable = "kp_other" in (
        execute(KOKKOS_APP, "counts", env={"KOKKOS_TOOLS_LIBS": "/opt/kp_other.so"}).stderr
    )
    calls = [Report(run).calls("kernels")["axpy"] for run in site.iterdir() if run.is_dir()]
    assert calls == ([21] if knows_variable and not variable else [])


def test_other_programs_see_no_tool_and_load_no_recorder(site):
    steps = 'echo "[$KOKKOS_TOOLS_LIBS]"; grep -c /libquern.so /proc/self/maps'
    result = execute("sh", "-c", steps, env=site_variables())
    assert (result.stdout, result.stderr, list(site.iterdir())) == ("[]\n0\n", "", [])


def test_a_path_that_make_has_expanded_still_loads():
    spoilt = site_variables()["LD_PRELOAD"].replace("$P", "")
    assert len(run_job(LD_PRELOAD=spoilt)) == 1


def test_a_container_does_not_inherit_the_library():
    Path("apptainer").symlink_to(shutil.which("dash"))
    variables = site_variables()
    variables["LD_PRELOAD"] += " libm.so.6"
    result = execute("./apptainer", "-c", 'echo "$LD_PRELOAD"', env=variables)
    assert result.stdout.lstrip(":") == " libm.so.6\n"


def test_a_missing_recorder_is_not_named_to_kokkos():
    copy = shutil.copy(Path(library()).with_name("libquern-site.so"), "..")
    assert run_job(LD_PRELOAD=os.path.abspath(copy)) == []


def test_a_full_folder_takes_no_more_until_runs_are_removed(site):
    """Each finished run counts as 256 KiB, and one that begins needs 8.25 MiB."""
    assert [len(run_job(QUERN_SITE_MIB="9")) for _ in range(6)] == [1, 2, 3, 4, 4, 4]
    first = min(path for path in site.iterdir() if path.is_dir())
    first.rename("../kept")
    assert len(run_job(QUERN_SITE_MIB="9")) == 4 and not first.exists()


def test_a_run_with_endless_labels_stays_within_its_claim(site):
    labels = "".join(f"for {'x' * 200}{n}; for {'x' * 200}{n};" for n in range(6000))
    (run,) = run_job(f"init; {labels} finalize")
    (marker,) = site.glob("*.size")
    assert sum(file.stat().st_size for file in run.iterdir()) <= 1024 * int(marker.suffixes[-2][1:])
    assert sum(Report(run).calls("kernels").values()) == 12000


def test_the_manuals_query_weighs_each_job_by_its_ranks(site):
    runs = run_job("init; for wide 1000; finalize", **as_rank(0, 1000))
    wide_s = Report(runs[0]).one("kernels", label="wide")["total_s"]
    for _ in range(2):
        run_job("init; for narrow 2000; finalize")
    (site / "quern-damaged").mkdir()
    (site / "quern-damaged/x.qprof").write_text("rubbish" * 100)
    manual = (SOURCE / "docs/clusters.md").read_text()
    statement = re.search(r"quern query \$QUERN_SITE_DIR '(.*?)'", manual, re.DOTALL)[1]
    result = quern("query", site, statement, "--json")
    wide, narrow = json.loads(result.stdout)["rows"]
    assert wide == ["wide", 1, pytest.approx(1000 * wide_s / 3600)] and narrow[:2] == ["narrow", 2]
    assert "1 of 4 runs cannot be read" in result.stderr

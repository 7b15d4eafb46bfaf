# SPDX-License-Identifier: Apache-2.0
"""A run's files, on a machine that others use too."""
import os
import socket
import stat
from pathlib import Path

import pytest

import harness
from harness import Report, execute, library, quern, script, word

STEPS = "init; repeat 90000 {; for k; }; spin 30000; finalize"  # enough for a file of chunks
EVERYTHING = ["--trace", "--sample", "--counters"]
ONE_OF_TWO = {"QUERN_JOB": "SECRET-job", "PMI_RANK": "0", "PMI_SIZE": "2"}


def as_a_job(steps, *flags, env=None, **options):
    """Two launchers, one after the other."""
    for rank in "01":
        variables = ONE_OF_TWO | {"PMI_RANK": rank} | (env or {})
        result = quern(
            "run", "-q", "-o", "run", *flags, "--", *script(steps), env=variables, **options
        )
        assert (result.returncode, result.stdout) == (0, "done\n"), result.stderr


@pytest.mark.parametrize("umask", [0o077, 0o002])
def test_every_file_respects_the_umask(storage, umask):
    as_a_job(STEPS, *EVERYTHING, "--storage", storage, umask=umask)
    execute(
        *script(STEPS),
        env={"KOKKOS_TOOLS_LIBS": library(), "QUERN_OUTPUT": "deep/run", "QUERN_TRACE": "1"},
        umask=umask,
    )
    Path("script").unlink()
    for command in (["report", "--html=page.html"], ["pack"], ["export", "--format=otf2"]):
        quern(*command, "run", umask=umask)
    made = list(Path().rglob("*"))
    assert {".json", ".qprof", ".qtrace", ".qhost", ".qsym", ".qranks", ".html", ".zst"} <= {
        path.suffix for path in made
    }
    assert {path: stat.S_IMODE(path.stat().st_mode) for path in made} == {
        path: (0o777 if path.is_dir() else 0o666) & ~umask for path in made
    }


def test_a_run_holds_no_variable_but_the_tool_that_it_displaced(storage):
    names = "HOME USER TOKEN SLURM_JOB_ACCOUNT OMPI_MCA_orte_precondition_transports PMIX_NAMESPACE"
    secrets = {
        name: f"SECRET-{name}" for name in [*names.split(), "CUDA_VISIBLE_DEVICES", "QUERN_X"]
    }
    as_a_job(STEPS, *EVERYTHING, "--storage", storage, "-e", "ADDED=SECRET-added", env=secrets)
    assert Report("run").calls("kernels") == {"k": 180_000}
    assert len(harness.unpack("run", "loose")) == 2
    assert [path for path in Path().glob("*/*") if b"SECRET" in path.read_bytes()] == []


def planting(link):
    """A shell's steps, which link every name that its recorder and launcher could write."""
    own = f"{socket.gethostname()}.$$"
    names = [f"{own}.qprof", f"{own}-2.qprof.part", f"{own}-2.qtrace"]
    names += ["run.json.part", "symbols.qsym.part", "symbols.qsym"]
    return f"mkdir -p run; for name in {' '.join(names)}; do {link} $PWD/victim run/$name; done"


@pytest.mark.parametrize("link", ["ln -sf", "ln -f"])
@pytest.mark.parametrize("launcher", [True, False])
def test_nothing_is_written_through_a_planted_link(storage, link, launcher):
    Path("victim").write_text("kept")
    program = ["sh", "-c", f'{planting(link)}; exec "$0" "$1"', *script(STEPS)]
    variables = {"QUERN_OUTPUT": "run", "QUERN_TRACE": "1", "QUERN_STORAGE": storage}
    if launcher:
        result = quern("run", "--sample", "--", *program, env=variables)
    else:
        result = execute(*program, env=variables | {"KOKKOS_TOOLS_LIBS": library()})
    assert (result.returncode, result.stdout) == (0, "done\n"), result.stderr
    assert Report("run").calls("kernels") == {"k": 90_000}
    assert Path("victim").read_text() == "kept"


@pytest.mark.parametrize("target", ["victim", "absent"])
def test_a_link_that_takes_the_place_of_a_live_file_is_not_followed(storage, target):
    Path("victim").write_text("kept")
    swap = word(f"for file in run/*; do ln -sf $PWD/{target} $file; done")
    work = "repeat 90000 {; for k; }"
    steps = f"init; {work}; shell {swap}; {work}; repeat 999 {{; for new$i; }}; finalize"
    flags = ["-q", "-o", "run", "--trace", "--storage", storage]
    result = quern("run", *flags, "--", *script(steps), env=ONE_OF_TWO)
    assert (result.returncode, result.stdout) == (0, "done\n"), result.stderr
    assert Path("victim").read_text() == "kept" and not os.path.exists("absent")


def test_links_in_a_folder_that_is_replaced_are_removed_and_not_followed():
    Path("victim").write_text("kept")
    execute("sh", "-c", planting("ln -s"), check=True)
    assert harness.record(STEPS, "--force", *EVERYTHING)["complete"]
    assert Path("victim").read_text() == "kept" and not any(
        map(Path.is_symlink, Path("run").iterdir())
    )

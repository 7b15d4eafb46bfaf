# SPDX-License-Identifier: Apache-2.0
"""The Python package in a clean environment, and the manual's ten questions in both languages."""
import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

import harness
from harness import BUILD, QUERN, SANITIZE, SOURCE, STORED_RUN, Report, execute, output_of, succeed

pytestmark = pytest.mark.skipif(bool(SANITIZE), reason="Python has no sanitizer")
MANUAL = (SOURCE / "docs/reference/query.md").read_text()
QUESTIONS = re.findall(r"(?s)\n### (.*?)\n.*?```sql\n(.*?)```\s*```python\n(.*?)```", MANUAL)
WITH_QUERN = {"PATH": f"{QUERN.parent}:{os.environ['PATH']}", "PYTHONPATH": ""}


def pip_install(python, *words):
    succeed(
        sys.executable, "-m", "pip", "--python", python, "install", "-q", "--no-compile", *words
    )


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    succeed(sys.executable, "-m", "venv", "--without-pip", folder)
    pip_install(folder / "bin/python", SOURCE)
    return folder / "bin/python"


def run_python(python, code, **variables):
    variables = WITH_QUERN | variables
    return succeed(python, "-W", "error::UserWarning", "-c", code, env=variables).stdout


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    if not harness.SEDOV.exists():
        pytest.skip("the solver was not built")
    *start, mpiexec, _, _ = harness.on_ranks(2)
    folder = tmp_path_factory.mktemp("examples")
    (commands,) = re.findall(r"(?s)```sh\n(.*?)```", MANUAL)
    succeed(*start, "bash", "-ec", commands.replace("mpiexec", mpiexec), cwd=folder, env=WITH_QUERN)
    return folder


def test_ten_questions_have_the_same_answers_in_sql_and_in_python(python, examples):
    assert len(QUESTIONS) == 10
    os.chdir(examples)
    start = re.search(r"(?s)```python\n(import quern.*?)```", MANUAL)[1]
    show = "import json; print(json.dumps(answer.to_dict('split'))); del answer\n"
    lines = run_python(python, start + "".join(code + show for *_, code in QUESTIONS)).splitlines()
    answers = []
    for (question, statement, _), line in zip(QUESTIONS, lines, strict=True):
        runs = ["before", "after"] if "two runs" in question else ["after"]
        in_sql, in_python = json.loads(output_of("query", *runs, statement, "--json")), json.loads(
            line
        )
        assert in_sql["columns"] == in_python["columns"] and in_sql["rows"], question
        assert in_sql["rows"] == [pytest.approx(row) for row in in_python["data"]], question
        answers.append(in_sql["rows"])

    steps, memory, slowest, *_ = answers
    assert [step for step, _ in steps] == list(range(1, 41))
    report = Report("after")
    assert max(mib for _, mib in memory) * 2**20 == report["ranks"][1]["peak_bytes"]["Host"]
    assert slowest[0][2] / 1e9 == pytest.approx(
        max(each["max_s"] for each in report["kernels"]), abs=2e-9
    )


def test_a_frame_has_the_types_that_its_columns_declare(python):
    harness.quern("pack", STORED_RUN, "-o", "./-a pack.tar.zst")
    run_python(
        python,
        """if True:
        import pathlib, quern
        run = quern.open(pathlib.Path("-a pack.tar.zst"))
        kernels = run.kernels.set_index("name")
        assert kernels.calls["dot"] == 51 and kernels.calls.dtype == "int64"
        assert kernels.fenced.dtype == "bool" and kernels.device_s.dtype == "float64"
        assert kernels.cycles.dtype == "Int64" and kernels.cycles.isna().all()
        assert max(run.memory.set_index("space").series_bytes["Host"]) == 4 << 20
        assert run.mpi.empty and "calls" in run.mpi and run.kernels is run.kernels
        assert "events" in dir(run) and not hasattr(run, "kernel")
        most = kernels.calls.max()
        assert run.query("SELECT name FROM kernels WHERE calls = :sql", sql=most).name[0] == "dot"
        assert run.query("SELECT calls FROM kernels WHERE 0").nlargest(1, "calls").empty
        assert run.query("SELECT device_s FROM kernels").device_s.dtype == "float64"
        assert run.query("SELECT :n AS n UNION ALL SELECT NULL", n=2**53 + 1).n[0] == 2**53 + 1
        paths = quern.query("-- A comment\\nSELECT run FROM runs", "-a pack.tar.zst").run
        assert list(paths) == ["-a pack.tar.zst"]
        """,
    )


def test_what_the_command_says_reaches_python(python):
    shutil.copytree(STORED_RUN, "quern-20260101-000000")
    said = run_python(
        python,
        """if True:
        import os, quern
        def say(ask):
            try:
                ask()
            except (quern.QuernError, quern.QuernWarning) as complaint:
                print(type(complaint).__name__, complaint)
        say(lambda: quern.open("absent"))
        say(lambda: quern.open().query("SELECT nothing FROM kernels"))
        say(lambda: quern.open().events)
        os.environ["QUERN_COMMAND"] = "nowhere"
        say(quern.open)
        """,
    ).splitlines()
    expected = [
        "QuernError .*absent",
        "QuernError the query fails",
        "QuernWarning .* no trace",
        "QuernError .* nowhere",
    ]
    assert all(re.match(*pair) for pair in zip(expected, said, strict=True)), said


@pytest.mark.parametrize("origin", ["git", "installation"])
def test_the_package_installs_from_elsewhere_too(python, origin):
    if origin == "git":
        shutil.copytree(SOURCE / "python", "clone/python")
        shutil.copy(SOURCE / "pyproject.toml", "clone")
        who = "-c user.name=test -c user.email=test@example.org"
        succeed("sh", "-ec", f"git init; git add .; git {who} commit -m Copy", cwd="clone")
        source = f"git+{Path('clone').resolve().as_uri()}"
    else:
        succeed("cmake", "--install", BUILD, "--prefix", "prefix")
        source = "prefix/share/quern"
    pip_install(python, "--no-deps", "--target=site", source)
    (record,) = Path("site").glob("quern-*.dist-info")
    assert (
        record.name == execute(QUERN, "--version").stdout.strip().replace(" ", "-") + ".dist-info"
    )
    assert {path.name for path in Path("site/quern").iterdir()} == {
        "__init__.py",
        "command.py",
        "py.typed",
        "run.py",
    }

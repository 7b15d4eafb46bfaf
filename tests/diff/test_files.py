# SPDX-License-Identifier: Apache-2.0
"""Baselines as editors and shells leave them."""
import json
import re
from pathlib import Path

import pytest

from diff.reports import TWENTY, Diff, gate, report_of, save
from harness import STORED_RUN, output_of, quern

KERNELS = TWENTY | {"größe 😀": 1e-3}
BASE = report_of(KERNELS, seed=0)
NEW = report_of(KERNELS | {"größe 😀": 2e-3}, seed=1)
TEXT = json.dumps(BASE, indent=1, ensure_ascii=False)


def reversed_keys(text):
    return json.dumps(json.loads(text, object_pairs_hook=lambda pairs: dict(reversed(pairs))))


@pytest.mark.parametrize(
    "contents",
    [
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        ("\ufeff" + TEXT).encode("utf-16-be"),
        reversed_keys(TEXT).encode(),
        json.dumps(BASE | {"kernels": BASE["kernels"][::-1], "of a later release": 1}).encode(),
    ],
    ids=["CRLF", "BOM", "UTF-16", "UTF-16BE", "keys", "entries"],
)
def test_the_same_baseline_in_another_form_gives_the_same_verdicts(contents):
    expected = gate(BASE, NEW, status=1)
    Path("base.json").write_bytes(contents)
    assert Diff("base.json", "new.json", "--fail-over=5", status=1) == expected


@pytest.mark.parametrize(
    "text, place",
    [
        ("", "it is empty"),
        (TEXT.replace('"complete"', "<<<<<<< HEAD\n", 1), "line 3, column 2"),
        (TEXT[: TEXT.index('"executions"')], "line 4, column 2"),
        (TEXT.replace('"calls": 100', '"calls": "many"', 1), r"kernels\[0\].executions\[0\].calls"),
        (TEXT.replace('"label": "kernel 2"', '"lable": 2'), r"kernels\[2\].label is missing"),
        (TEXT.replace('"schema": 1', '"schema": 2'), "schema should be 1"),
        ("[]", 'neither "kernels" nor "benchmarks"'),
        ('{"benchmarks": [{"name": "a", "iterations": 1}]}', r"benchmarks\[0\].real_time"),
    ],
    ids=range(8),
)
def test_a_broken_baseline_gets_an_error_that_names_the_place(text, place):
    save(BASE, NEW)
    Path("base.json").write_text(text)
    result = quern("diff", "base.json", "new.json", "--fail-over=5")
    assert (result.returncode, result.stdout) == (2, "")
    assert re.search(f"base.json cannot be compared: .*{place}.*Mend it", result.stderr)


def test_a_report_as_quern_writes_it_gives_the_same_as_in_another_layout():
    text = output_of("report", "--json", STORED_RUN)
    new = json.loads(text)
    new["kernels"][0]["executions"][0]["total_s"] *= 2
    save(json.loads(text), new)
    expected = Diff("base.json", "new.json")
    Path("base.json").write_text(text)
    assert Diff("base.json", "new.json") == expected


@pytest.mark.parametrize("after", ['"tree": [', '"regions": ['])
def test_a_conflict_in_a_real_report_is_named_at_its_line(after):
    lines = output_of("report", "--json", STORED_RUN).splitlines()
    place = lines.index(f"  {after}") + 2
    Path("base.json").write_text("\n".join([*lines[:place], "<<<<<<< HEAD", *lines[place:]]))
    assert f"line {place + 1}, column 1" in quern("diff", "base.json", STORED_RUN).stderr


def test_a_report_from_before_executions_had_a_fastest_call_is_judged_by_its_means():
    old = json.loads(TEXT)
    for kernel in old["kernels"]:
        for part in kernel["executions"]:
            del part["min_s"], part["median_s"]
    assert gate(old, NEW, status=1).changes["größe 😀"]["basis"] == "mean"


def test_a_stored_run_equals_its_saved_report():
    Path("saved.json").write_text(output_of("report", "--json", STORED_RUN))
    result = Diff(STORED_RUN, "saved.json")
    assert result["counts"] == [] and {change["ratio"] for change in result["changes"]} == {1}

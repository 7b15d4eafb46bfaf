# SPDX-License-Identifier: Apache-2.0
"""A run of the tutorial's program with --explain, read where that program is not."""
import json
from pathlib import Path

import pytest

from harness import EXPLAINED_RUN, SOURCE, Report, output_of, record, unpack

LINES = (SOURCE / "docs/tutorial/radiation.cpp").read_text().splitlines()
SIZE = 3000


def explanation_in(run):
    return Report(run).one("kernels", label="absorb")["explain"]


def unpacked():
    unpack(EXPLAINED_RUN, "copy")
    return Path("copy")


def test_the_verdict_has_its_view_its_stride_and_its_line():
    found = explanation_in(EXPLAINED_RUN)
    view, line = found["views"][0], max(found["lines"], key=lambda line: line["share"])
    assert (found["limit"], view["label"], view["pattern"]) == ("stride", "view factors", "strided")
    assert view["stride_bytes"] == 8 * SIZE and view["line"] == line["line"]
    assert line["text"] == LINES[line["line"] - 1] and "factors(to, from)" in line["text"]
    assert found["most_touched_bytes"] == pytest.approx(8 * SIZE * SIZE, rel=0.1)


def test_the_first_screen_and_the_view_have_the_words_of_the_json():
    found = explanation_in(EXPLAINED_RUN)
    screen, view = (output_of("report", EXPLAINED_RUN, *flags) for flags in ([], ["--explain"]))
    for text in screen, view:
        assert all(found[key] in " ".join(text.split()) for key in ("reason", "change"))
    assert "sum += factors(to, from)" in view and "--explain" in screen.splitlines()[-1]


def test_a_pack_keeps_the_verdict():
    output_of("pack", "-q", unpacked(), "-o", "again.tar.zst")
    assert explanation_in("again.tar.zst") == explanation_in(EXPLAINED_RUN)


@pytest.mark.parametrize("text", ["", '{"functions": [["a", -1, []]]}', "[" * 100_000], ids=len)
def test_a_damaged_file_costs_only_the_verdict(text):
    run = unpacked()
    (run / "explain.qexp").write_text(text)
    report = Report(run)
    assert report.calls("kernels") == Report(EXPLAINED_RUN).calls("kernels")
    assert "explain.qexp is damaged" in json.dumps(report["warnings"])
    assert explanation_in(run)["limit"] == "unknown"


def test_a_run_cannot_make_its_reader_show_a_file():
    run = unpacked()
    Path("private").write_text("the reader's own\n" * 100)
    symbols = json.loads((run / "symbols.qsym").read_text())
    symbols["texts"] = [
        str(Path("private").resolve()) if text.endswith("radiation.cpp") else text
        for text in symbols["texts"]
    ]
    (run / "symbols.qsym").write_text(json.dumps(symbols))
    lines = explanation_in(run)["lines"]
    assert {(Path(line["file"]).name, line["text"]) for line in lines} == {("private", None)}


def test_a_dominant_kernel_suggests_explaining():
    report = record("init; repeat 5 {; for big 30000; }; finalize")
    assert "quern run --explain" in " ".join(report.screen.split())
    assert report["kernels"][0]["explain"] is None
    assert "quern run --explain" in output_of("report", "run", "--explain")

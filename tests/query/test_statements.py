# SPDX-License-Identifier: Apache-2.0
"""quern query: what it answers, and what it refuses."""
import csv
import io
import json
import shutil
from pathlib import Path

import pytest

from harness import SANITIZE, STORED_RUN, TRACED_RUN, output_of, quern, record, word


def rows_of(*arguments):
    return json.loads(output_of("query", "--json", *arguments))["rows"]


def test_the_answer_is_a_table_or_csv_or_json():
    statement = "SELECT name, calls, view FROM kernels WHERE calls > 50"
    assert output_of("query", STORED_RUN, statement) == "  name  calls  view\n  dot      51     -\n"
    assert output_of("query", STORED_RUN, statement, "--csv").split() == [
        '"name","calls","view"',
        '"dot",51,',
    ]
    assert json.loads(output_of("query", STORED_RUN, statement, "--json")) == {
        "schema": 1,
        "columns": ["name", "calls", "view"],
        "rows": [["dot", 51, None]],
    }


def test_a_table_says_how_many_rows_it_left_out():
    assert "…and 3 more" in output_of("query", STORED_RUN, "SELECT name FROM kernels", "--top=1")
    assert "No rows." in output_of("query", STORED_RUN, "SELECT * FROM mpi")


def test_without_a_run_it_takes_the_newest():
    record("init; repeat 7 {; for k; }; finalize")
    assert rows_of("SELECT run, calls FROM kernels; -- of k") == [["run", 7]]


def test_runs_and_packs_share_the_tables():
    record("init; repeat 7 {; for dot; }; finalize")
    assert quern("pack", STORED_RUN, "-o", "old.tar.zst").returncode == 0
    statement = "SELECT run, calls FROM kernels WHERE name = 'dot'"
    assert rows_of("run", "old.tar.zst", "run", statement) == [["run", 7], ["old.tar.zst", 51]]


@pytest.mark.parametrize(
    "table", ["KERNELS", '"kernels"', "'kernels'", "[kernels]", "main.kernels"]
)
def test_a_table_that_is_only_joined_is_loaded_however_it_is_spelt(table):
    assert rows_of(
        STORED_RUN, f"SELECT count(*) FROM (SELECT 'dot' AS name) JOIN {table} USING (name)"
    ) == [[1]]


def test_a_tables_name_in_a_text_or_an_alias_does_not_ask_for_that_table():
    statement = "; SELECT count(*) > 0 AS waits FROM columns WHERE table_name = 'events' -- levels"
    result = quern("query", "--csv", STORED_RUN, statement)
    assert (result.stdout.split()[-1], result.stderr) == ("1", "")


def test_a_parameter_beyond_64_bits_keeps_its_size():
    assert rows_of(STORED_RUN, "SELECT :a", f'--params={{"a": {2**64 - 1}}}') == [[2.0**64]]


@pytest.mark.skipif(bool(SANITIZE), reason="a sanitised command is slow with 9,000 labels")
def test_an_answer_from_a_profile_that_ran_out_of_room_says_so():
    record(
        "init; " + "".join(f"for k{n}; " for n in range(9000)) + "finalize", "--max-profile-mib=1"
    )
    assert "no room for more labels" in quern("query", "SELECT count(*) FROM kernels").stderr


@pytest.mark.parametrize("table", ["threads", "events"])
@pytest.mark.parametrize("flag", ["--region=step", "--filter=dot", "--min-share=1"])
def test_the_report_refuses_to_narrow_a_table_that_it_would_show_whole(table, flag):
    result = quern("report", TRACED_RUN, "--table", table, flag)
    assert (result.returncode, result.stdout) == (2, "") and f"FROM {table} WHERE" in result.stderr


def test_a_list_is_json():
    statement = "SELECT max(value) FROM memory, json_each(series_bytes) WHERE space = 'Host'"
    assert rows_of(STORED_RUN, statement) == [[4 << 20]]


def test_a_trace_has_its_events_and_a_run_without_one_says_so():
    ((slices, calls),) = rows_of(
        TRACED_RUN,
        "SELECT count(*), (SELECT sum(calls) FROM tree WHERE kind = 'for') "
        "FROM events WHERE kind = 'for'",
    )
    assert slices == calls > 0
    result = quern("query", STORED_RUN, "SELECT * FROM events")
    assert result.returncode == 0 and "has no trace, so its table events is empty" in result.stderr


@pytest.mark.parametrize(
    "label, text",
    [
        (b"it's'); DROP TABLE tree; --", "it's'); DROP TABLE tree; --"),
        (b"=1+1", "=1+1"),
        (b"bad \xff \xc3\xa9", "bad \\xFF é"),
        (b"\\x41", "\\x5Cx41"),
        (b"\x1b[31m\n", "\x1b[31m\n"),
    ],
)
def test_a_label_stays_text_on_its_way_in_and_out(label, text):
    record(f"init; for other; for {word(label)}; finalize")
    arguments = [
        "SELECT label FROM kernels WHERE label = :it AND 0 + calls < :many",
        "--params",
        json.dumps({"it": text, "many": 2}),
    ]
    assert rows_of(*arguments) == [[text]]
    assert "\x1b" not in output_of("query", *arguments)
    (_, (cell,)) = csv.reader(io.StringIO(output_of("query", "--csv", *arguments)))
    assert cell == ("'" if text.startswith("=") else "") + text


@pytest.mark.parametrize(
    "arguments, complaint",
    [
        ([], "give a statement"),
        (["run"], "The statement comes last"),
        (["run", "SELECT * FROM kernel"], "no such table: kernel. To list them"),
        (["run", 'SELECT "cals" FROM kernels'], "no such column: cals"),
        (["run", "SELECT 1; SELECT 2"], "one statement"),
        (["run", " "], "must be a SELECT"),
        (["run", "DELETE FROM kernels RETURNING name"], "must be a SELECT"),
        (["run", "VACUUM INTO 'copy'"], "must be a SELECT"),
        (["run", "ATTACH 'copy' AS other"], "not authorized"),
        (["run", "SELECT :kernel"], ":kernel has no value"),
        (["run", "SELECT :a", "--params", "a=1"], "takes a JSON object"),
        (["run", "SELECT :a", "--params", '{"a": []}'], "must be a text or a number"),
        (["run", "SELECT json('{')"], "malformed JSON"),
        (["run", "SELECT 1", "--csv", "--json"], "choose one"),
        (["absent", "SELECT 1"], "absent"),
    ],
)
def test_a_bad_query_says_why_and_writes_nothing(arguments, complaint):
    shutil.copytree(STORED_RUN, "run")
    result = quern("query", *arguments)
    assert (result.returncode, result.stdout) == (2, "") and complaint in result.stderr
    assert list(Path().iterdir()) == [Path("run")]

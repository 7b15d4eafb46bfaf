# SPDX-License-Identifier: Apache-2.0
"""Takes each figure that the reference lists through every output, and finds them equal."""
import json
import re
from pathlib import Path

import pytest

import harness
from export import readers
from harness import FAKE_FLAGS, FAKE_START, SEDOV, Report, output_of, quern, record

EVENTS = (
    "init; create s; allocate Host x 1 4096; repeat 30 {; push step; start s; for k 50; stop s;"
    "copy Host x Host y 4096 10; fence halo 50; counter residual 0.$i; mark saved; pop; }; finalize"
)


def solver():
    command = [*harness.on_ranks(2), SEDOV, "--edge=10", "-i", 20, "-q"]
    flags = ["--trace", "--sample", "--counters"]
    assert quern("run", "-o", "run", *flags, "--", *command).returncode == 0


def gpu():
    if not harness.FAKE_CUDA.exists():
        pytest.skip("the build found no CUDA headers")
    record(f"{FAKE_START} {harness.H100_TRANSCRIPT.read_text()} finalize", "--trace", *FAKE_FLAGS)


RUNS = {
    "solver": solver,
    "gpu": gpu,
    "events": lambda: record(EVENTS, "--repeat=2", stdout="done\ndone\n"),
    "stored": lambda: Path("run").symlink_to(harness.STORED_RUN),
    "explained": lambda: harness.unpack(harness.EXPLAINED_RUN, "run"),
    "counters": lambda: harness.unpack(harness.FIXTURES / "h100-twins.tar.zst", "run"),
    "causal": lambda: Path("run").symlink_to(harness.SAMPLED_RUN),
}


class Table:
    """One section of the reference. `keys` has the JSON key of each column that has one."""

    def __init__(self, name, text):
        self.name = name
        found = re.findall(r"(?m)^\| `(\w+)`(?: \((.*?)\))? \| (\w+) \| (\w*) \|", text)
        self.units = {column: unit for column, _, unit, _ in found}
        self.combines = {column: how for column, _, _, how in found}
        self.keys = {
            column: key.strip("`") or column for column, key, *_ in found if key != "not in JSON"
        }
        self.is_in_sql = "Only JSON" not in text
        self.is_in_json = "does not have it" not in text
        self.is_map = "it is the object" in text
        self.place = re.findall(r"`([\w.]+)` in each of `(\w+)`", text)

    def rows_in(self, report):
        if self.name == "runs":
            return [report]
        inner, outer = self.place[0] if self.place else (self.name, None)
        lists = [at(entry, inner) or {} for entry in report[outer]] if outer else [report[inner]]
        if self.is_map:
            return [dict(zip(self.keys, pair)) for each in lists for pair in each.items()]
        return [row for each in lists for row in each]


def declared_tables():
    parts = re.split(r"(?m)^## (\w+)$", output_of("--print-tables"))[1:]
    tables = [Table(name, text) for name, text in zip(parts[::2], parts[1::2])]
    return {table.name: table for table in tables if table.is_in_sql}


def at(entry, key):
    for step in key.split("."):
        entry = None if entry is None else entry[step]
    return entry


def answer(statement):
    result = quern("query", "run", "--json", statement)
    assert result.returncode == 0, result.stderr
    found = json.loads(result.stdout)
    return [dict(zip(found["columns"][:-1], row)) for row in found["rows"]]


def as_csv_has_it(value):
    if isinstance(value, str):
        return "'" + value if re.match(r" *[=+\-@']", value) else value
    return "" if value is None else value


SCALES = {"ns": 1e-9, "µs": 1e-6, "ms": 1e-3, "s": 1, "B": 1, "KiB": 2**10, "MiB": 2**20}
SCALES |= {"GiB": 2**30, "%": 0.01, "": 1}


def check_text(table, rows):
    """People read three digits of a figure."""
    blocks = output_of("report", "run", "--table", table.name, "--top=3").split("\n\n")[1:]
    for row, block in zip(rows[:3], blocks):
        shown = dict(re.findall(r"(?m)^  (\w+) +(.*)", block))
        for column, unit in table.units.items():
            if row[column] is None or unit in ("text", "list", "flag"):
                assert (column in shown) == (row[column] is not None), (table.name, column)
                continue
            number, word = re.fullmatch(r"([-+\d.,e]+) ?(\D*)", shown[column]).groups()
            value = float(number.replace(",", "")) * SCALES[word]
            expected = row[column] / (1e9 if unit == "nanoseconds" else 1)
            slack = {"share": 0.0051, "seconds": 1e-9}.get(unit, 0)
            assert value == pytest.approx(expected, rel=0.006, abs=slack), (table.name, column)


def check_page(tables, rows):
    text = output_of("report", "run", "--html=-")
    page = json.loads(re.search(r"(?s)<script[^>]*json[^>]*>(.*?)</script>", text)[1])
    for name in "kernels", "copies", "fences", "mpi":
        figures = {
            column: key
            for column, key in tables[name].keys.items()
            if tables[name].combines[column]
        }
        if len(rows["ranks"]) == 1:
            figures = {column: key for column, key in figures.items() if "ranks." not in key}
        for row in rows[name]:
            wanted = {
                key: row[column] for column, key in figures.items() if row[column] is not None
            }
            assert wanted.keys() <= page["call_figures"].keys()
            assert any(wanted.items() <= call.items() for call in page["calls"]), row
    report = Report("run")
    assert page["time"] == report["time"]
    for space, entry in zip(page["memory"], report["memory"], strict=True):
        assert all(space[key] == entry[key] for key in ("peak_bytes", "largest_process"))
        figures = [[list(view.values())[1:] for view in each["views"]] for each in (space, entry)]
        assert sorted(figures[0]) == sorted(figures[1])
    for name in ("wait_causes", "critical_path") if page["timeline"] else ():
        assert [site["share"] for site in page["timeline"][name]] == [
            row["share"] for row in rows[name][:12]
        ]


def check_trees(export, tables, rows):
    """Cube and Hatchet have whatever adds up over a thread's nodes."""
    from pycubexr import CubexParser

    frame = readers.hatchet_frame(export("hatchet"))
    other_names = {
        "calls": ("visits", "calls"),
        "self_s": ("time", "time"),
        "device_self_s": ("gpu_time", "gpu time"),
    }
    with CubexParser(export("cube")) as cube:
        for column, how in tables["threads"].combines.items():
            values = [row[column] for row in rows["threads"] if row[column] is not None]
            if how != "sum" or column == "total_s" or not values:
                continue
            in_cube, in_hatchet = other_names.get(column, (column, column))
            total = pytest.approx(sum(values), abs=1e-6)
            assert cube.get_metric_values(cube.get_metric_by_name(in_cube)).values.sum() == total
            assert frame[in_hatchet].sum() == total
            if "counters" in tables["kernels"].keys.get(column, ""):
                assert sum(row[column] or 0 for row in rows["kernels"]) == total


def check_diff(tables, rows):
    """Against a baseline in which each count is far greater, the run's own are the new ones."""
    baseline, expected = Report("run"), {}
    counted = [
        column
        for column, key in tables["kernels"].keys.items()
        if "counters" in key and tables["kernels"].combines[column] == "sum"
    ]
    for kernel, row in zip(baseline["kernels"], rows["kernels"]):
        for column in ["calls", *counted]:
            if row[column] is not None:
                (kernel if column == "calls" else kernel["counters"])[column] = 10**15
                key = column, row["name"]
                expected[key] = expected.get(key, 0) + row[column] / len(rows["executions"])
    Path("baseline.json").write_text(json.dumps(baseline))
    counts = json.loads(output_of("diff", "--json", "baseline.json", "run"))["counts"]
    assert {(each["measure"], each["subject"]): each["new"] for each in counts} == pytest.approx(
        expected
    )


@pytest.mark.parametrize("name", RUNS)
def test_every_output_has_the_same_figures(export, name):
    if harness.SANITIZE and name not in ("gpu", "causal"):
        pytest.skip("a sanitised command takes a minute for these")
    RUNS[name]()
    tables, report, database = declared_tables(), Report("run"), export("sqlite")
    assert len(tables) > 30
    all_rows = {}
    for table in tables.values():
        rows = all_rows[table.name] = readers.sqlite_rows(database, table.name)
        if table.is_in_json:
            entries = table.rows_in(report)
            assert len(entries) == len(rows), table.name
        if not rows:
            continue
        assert list(rows[0]) == list(table.units)
        assert answer(f"SELECT * FROM {table.name}") == rows
        for row, line in zip(
            rows, readers.csv_rows(export("csv", "--table", table.name)), strict=True
        ):
            expected = {column: as_csv_has_it(value) for column, value in row.items()}
            assert {
                column: type(expected[column])(text) for column, text in line.items()
            } == expected
        for row, entry in zip(rows, entries) if table.is_in_json else ():
            for column, key in table.keys.items():
                is_list = table.units[column] == "list" and row[column] is not None
                assert at(entry, key) == (json.loads(row[column]) if is_list else row[column]), (
                    table.name,
                    column,
                )
        check_text(table, rows)
    check_page(tables, all_rows)
    check_trees(export, tables, all_rows)
    check_diff(tables, all_rows)

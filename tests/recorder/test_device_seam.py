# SPDX-License-Identifier: Apache-2.0
"""The recorder's core with a tracer other than CUDA's."""
import shutil
from pathlib import Path

from harness import CUDA, SOURCE, library, record_alone, succeed, table


def test_correlation_ids_that_differ_only_in_high_bits_are_different_flows():
    recorder = Path(shutil.copy(library(), ".")).resolve()
    module = recorder.with_name("libquern-cuda.so")
    source = SOURCE / "tests/programs/wide_tracer.cpp"
    succeed("g++", "-std=c++17", "-shared", "-fPIC", "-I", SOURCE / "src", source, "-o", module)
    ids = [high + 5 for high in (0, 1 << 32, 1 << 33, 1 << 57, 1 << 63)] + [(1 << 63) + 6]
    steps = "".join(f"begin for k{id} {CUDA}; fake {id}; end for k{id};" for id in ids)
    result = record_alone(
        f"load {module}; init; {steps} finalize", KOKKOS_TOOLS_LIBS=str(recorder), QUERN_TRACE="1"
    )
    assert result.returncode == 0, result.stderr
    rows = table("events")
    launches = [row["flow"] for row in rows if row["name"] == "launch"]
    work = {row["name"]: row["flow"] for row in rows if row["kind"] == "device-kernel"}
    assert [work[f"k{id}"] for id in ids] == launches
    assert len(set(launches)) == len(ids) and max(launches) < 1 << 52

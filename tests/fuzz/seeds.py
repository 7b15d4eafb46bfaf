# SPDX-License-Identifier: Apache-2.0
"""The inputs that each fuzz target starts from, made by the real programs."""
import io
import json
import re
import shutil
import struct
import tarfile
from pathlib import Path

import harness
from diff.reports import TWENTY, report_of
from harness import FIXTURES, SOURCE, execute, output_of
from mpi import jobs


def as_input(run, only=""):
    """See run_from in target.hpp."""
    parts = []
    for file in sorted(Path(run).iterdir()):
        if re.search(only, file.name):
            zeros = re.compile(rb"(?:\0{32}){3,255}")
            contents = zeros.sub(
                lambda run: b"\xF5ZERO" + bytes([len(run[0]) // 32]), file.read_bytes()
            )
            parts.append(file.name.encode() + b"\n" + contents)
    return b"\xF5FILE".join(parts)


def taken(only=""):
    seed = as_input("run", only)
    shutil.rmtree("run")
    return seed


def job(*arguments, flags=(), only="", is_merged=False):
    jobs.record("mpich", 2, *arguments, flags=flags, form="inside")
    if not is_merged:  # so that no checksum stands in the fuzzer's way
        harness.unpack(Path("run").rename("merged"), "run")
        shutil.rmtree("merged")
        Path("run.tar.zst").unlink()
    return taken(only)


def on_a_gpu(*flags):
    if harness.FAKE_CUDA.exists():
        work = (
            harness.launch("k", 1, 1, 2)
            + "fake enter cuCtxSynchronize_v2 2; fake at 3000; fake leave"
        )
        harness.record(f"{harness.FAKE_START} {work}; finalize", *harness.FAKE_FLAGS, *flags)
        yield taken()


def profile():
    yield from (as_input(FIXTURES / name) for name in ("format-1", "format-1-sampled"))
    harness.unpack(harness.EXPLAINED_RUN, "run")
    Path("run.tar.zst").unlink()
    yield taken()
    yield from on_a_gpu()
    yield from (job("unequal", 2, is_merged=each) for each in (False, True))


def trace():
    steps = "push r; allocate Host x 1 8; for k; copy Host x Host y 8; mark m; counter c 1; pop"
    harness.record(
        f"init; create s; start s; threads 2 {{; {steps}; }}; stop s; finalize", "--trace-threads"
    )
    yield taken()
    yield from on_a_gpu("--trace")
    yield from (job(scenario, flags=["--trace"]) for scenario in ("messages", "collectives"))
    yield as_input(FIXTURES / "format-1-traced")


def manifest():
    yield as_input(FIXTURES / "format-1-sampled", "json|qsym")
    yield job("unequal", 1, only="json|qranks")


def results():
    stored = output_of("report", "--json", FIXTURES / "format-1")
    yield json.dumps(json.loads(stored)).encode()
    yield "\ufeff".join(["", stored[:2000]]).encode("utf-16-le")
    eight = dict(list(TWENTY.items())[:8])
    yield b"\xF5NEXT".join(
        json.dumps(report_of(eight, seed, executions=5)).encode() for seed in (0, 1)
    )
    case = {
        "name": "a/1",
        "run_type": "iteration",
        "iterations": 9,
        "time_unit": "us",
        "min_s": 1e-6,
    }
    yield json.dumps(
        {"context": {}, "benchmarks": [case | {"real_time": t} for t in (2, 3, 4)]}
    ).encode()


def pack():
    output_of("pack", "-q", FIXTURES / "format-1", "-o", "pack")
    yield Path("pack").read_bytes()
    for form in tarfile.GNU_FORMAT, tarfile.PAX_FORMAT:
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w", format=form) as tar:
            for name in ("run/run.json", "long" * 30 + "/a.qprof", "run/notes"):
                tar.add(FIXTURES / "format-1/run.json", name)
        yield archive.getvalue()[:7168]
    for form in "gztar", "zip":
        yield Path(shutil.make_archive("run", form, FIXTURES, "format-1")).read_bytes()


def labels():
    for name in ("kernel_names", "function_names"):
        source = re.sub(rb'"\s+"', b"", (SOURCE / f"tests/analysis/{name}_test.cpp").read_bytes())
        yield from re.findall(rb'"([^"\n]+)"', source)
    yield "é漢\u200b\x1b[2J\\x41".encode()


def settings():
    yield from (b"2.5ms", b"10s..1h", b"a:b:3..7", b"snapshot", b"999999999")
    yield struct.pack("<11Q", 1, 0, 0, 0, 2, 5, 1, 1, 50, 1, 1) + struct.pack(
        "<5Q", 0, 1, 0, 16, 32
    )


def compiled(*flags):
    Path("small.cpp").write_text(
        """namespace Kokkos {
          template <class> struct RangePolicy { int begin() const { return 1; } };
        }
        int aligned(int n) { volatile char room[n]; alignas(64) volatile int a{}; return room[a]; }
        int first() try {
          return Kokkos::RangePolicy<int>().begin() + aligned(2);
        } catch (...) { return 0; }"""
    )
    execute("g++", "small.cpp", "-o", "small", *flags, check=True)


def executable():
    compiled("-c")
    yield Path("small").read_bytes()


def unwind():
    compiled("-shared", "-fPIC", "-Wl,-z,noseparate-code")
    execute("objcopy", "-Obinary", "-j.eh_frame_hdr", "-j.eh_frame", "small", "tables", check=True)
    yield Path("tables").read_bytes()


SEEDS = {
    make.__name__: make
    for make in (executable, labels, manifest, pack, profile, results, settings, trace, unwind)
}

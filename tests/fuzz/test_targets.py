# SPDX-License-Identifier: Apache-2.0
"""Each fuzz target, briefly and from a fixed seed. FUZZ_SECONDS makes it a longer search."""
import os
import re
import subprocess
from pathlib import Path

import pytest

from fuzz.seeds import SEEDS
from harness import BUILD, environment

RUNS = {"labels": 2000, "settings": 5000, "unwind": 2000, "pack": 1000, "manifest": 300}


@pytest.mark.parametrize("target", SEEDS)
def test_no_input_crashes_hangs_or_takes_all_memory(target):
    program = BUILD / "tests/fuzz/fuzzer"
    if not program.exists():
        pytest.skip("this build has no fuzz targets")
    Path("corpus").mkdir()
    for number, seed in enumerate(SEEDS[target]()):
        Path(f"corpus/seed-{number}").write_bytes(seed)
    seconds = os.environ.get("FUZZ_SECONDS")
    length = (
        [f"-max_total_time={seconds}"] if seconds else ["-seed=1", f"-runs={RUNS.get(target, 60)}"]
    )
    limits = ["-rss_limit_mb=2048", "-timeout=20", f"-artifact_prefix={program}-{target}-"]
    result = subprocess.run(
        [program, *length, *limits, "corpus"],
        env=environment(FUZZ_TARGET=target),
        capture_output=True,
        errors="replace",
    )
    assert result.returncode == 0, result.stderr[-6000:]
    print(target, re.search(r"#\d+\s+DONE.*", result.stderr)[0])

# SPDX-License-Identifier: Apache-2.0
"""Scripts on the stand-ins for ROCm: see fake_hip.cpp for their steps."""
from harness import BUILD, HIP

STAND_INS = BUILD / "tests/hip"
ROCM6, ROCM7, DEBIAN = (STAND_INS / name for name in ("rocm6", "rocm7", "debian"))
MS = 1_000_000


def start(rocm=ROCM6):
    """As in a Kokkos program, HIP starts before Kokkos does."""
    (runtime,) = rocm.glob("libamdhip64.so.?")
    return f"load {runtime}; fake start; init; metadata Default%20Device HIP;"


def kernel(label, steps):
    return f"begin for {label} {HIP}; {steps}; end for {label};"


def launch(label, milliseconds, queue=1):
    return kernel(label, f"fake launch _Z4bodyv {milliseconds * MS} {queue}")

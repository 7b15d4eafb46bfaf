# SPDX-License-Identifier: Apache-2.0
"""Any child of the command starts as it would alone, and one that can be recorded is.

TEST_OLD_SYSROOT may name a folder whose lib64 has an old glibc.
"""
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from harness import KOKKOS_APP, SANITIZE, SOURCE, Report, execute, library, run_as_alone, succeed
from harness import site_library

pytestmark = pytest.mark.skipif(bool(SANITIZE), reason="a sanitizer's runtime suits one system")
each_mode = pytest.mark.parametrize("mode", [[], ["--sample"], ["--trace-threads"]])
HELLO = 'int puts(const char*); int main(void) { return puts("hello") < 0; }'
PROBE = """int puts(const char*); int epoll_pwait2() __attribute__((weak));
__attribute__((constructor)) void probe(void) { puts(epoll_pwait2 ? "new" : "old"); }"""


def build_hello(*compiler):
    Path("hello.c").write_text(HELLO)
    if not shutil.which(compiler[0]) or execute(*compiler, "hello.c", "-o", "hello").returncode:
        pytest.skip(f"{' '.join(compiler)} builds nothing here")


@each_mode
@pytest.mark.parametrize("compiler", ["musl-gcc", "gcc -m32", "gcc -static", "gcc -pg"])
def test_a_program_for_another_c_library_starts_as_it_does_alone(compiler, mode):
    build_hello(*compiler.split())
    assert run_as_alone("sh", "-c", "./hello; ./hello", flags=mode) == "hello\nhello\n"
    result = execute("./hello", env={"LD_PRELOAD": site_library(), "QUERN_SITE_DIR": "/site"})
    assert (result.stdout, result.stderr) == ("hello\n", "")


def test_the_libraries_need_nothing_that_is_newer_than_glibc_2_17():
    for path in Path(library()).parent.glob("libquern*.so"):
        needs = succeed("readelf", "--wide", "--version-info", path).stdout
        versions = set(re.findall(r"Name: (GLIBC_\S+)", needs))
        assert versions and all(re.match(r"GLIBC_2\.(1[0-7]|\d)\b", v) for v in versions), path


@each_mode
@pytest.mark.skipif("TEST_OLD_SYSROOT" not in os.environ, reason="TEST_OLD_SYSROOT is not set")
def test_a_program_on_an_old_glibc_is_recorded(mode):
    root = os.environ["TEST_OLD_SYSROOT"]
    loader = f"-Wl,--dynamic-linker={next(Path(root).glob('lib64/ld-linux-*'))}"
    search = f"-Wl,--disable-new-dtags,-rpath,{root}/lib64"
    folders = [f"--sysroot={root}", f"-B{root}/usr/lib64", f"-L{root}/lib64", f"-I{SOURCE}/include"]
    source = SOURCE / "tests/programs/annotated.c"
    Path("probe.c").write_text(PROBE)
    succeed(
        "gcc", *folders, source, "probe.c", "-o", "old", "-ldl", "-static-libgcc", loader, search
    )
    assert run_as_alone("./old", flags=[*mode, "--storage=snapshot"]) == "old\ndone\n"
    assert Report("run")["complete"] and Report("run")["regions"]


def python(steps):
    start = f"import ctypes, os, subprocess; app = [{str(KOKKOS_APP)!r}, 'counts']"
    return [sys.executable, "-c", f"{start}; os.environ['LD_PRELOAD'] = 'libm.so.6'; {steps}"]


@pytest.mark.parametrize(
    "wrapper",
    [
        ["env", "LD_PRELOAD=libm.so.6", KOKKOS_APP, "counts"],
        ["env", "-u", "LD_PRELOAD", KOKKOS_APP, "counts"],
        ["sh", "-c", f'export LD_PRELOAD=libm.so.6; sh -c "{KOKKOS_APP} counts; true"'],
        ["bash", "-c", f"LD_PRELOAD= exec {KOKKOS_APP} counts"],
        python("subprocess.run(app)"),
        python("os.waitpid(os.posix_spawn(app[0], app, os.environ), 0)"),
        python("os.system(' '.join(app) + \" 'with' \\\"quotes\\\"\")"),
        python("ctypes.CDLL(None).setenv(b'A', b'1', 1); os.execv(app[0], app)"),
    ],
)
def test_a_wrapper_that_sets_ld_preload_anew_does_not_cost_the_kernels(wrapper):
    run_as_alone(*wrapper)
    assert Report("run").calls("kernels")["axpy"] == 21


def test_a_script_that_restarts_until_ld_preload_is_its_own_comes_to_an_end():
    Path("again").write_text('[ "$LD_PRELOAD" = libm.so.6 ] || LD_PRELOAD=libm.so.6 exec sh again')
    assert run_as_alone("sh", "-c", "sh again; echo ended") == "ended\n"


def test_a_child_in_a_root_without_quern_starts_without_a_complaint():
    build_hello("gcc")
    for path in re.findall(r"/\S+", succeed("ldd", "hello").stdout):
        Path("root" + path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, "root" + path)
    shutil.copy("hello", "root")
    if execute("chroot", "root", "/hello").returncode != 0:
        pytest.skip("chroot is not allowed here")
    assert run_as_alone("chroot", "root", "/hello") == "hello\n"

# SPDX-License-Identifier: Apache-2.0
"""The recorder stands in front of some of libc's functions, and no program can tell."""
import platform
from pathlib import Path

import pytest

from harness import BUILD, KOKKOS_APP, SANITIZE, Report, quern, run_as_alone, succeed
from harness import execute, site_library

pytestmark = pytest.mark.skipif(bool(SANITIZE), reason="these programs have no sanitizer")
HEADERS = "dlfcn.h", "fcntl.h", "spawn.h", "stdio.h", "stdlib.h", "sys/wait.h", "unistd.h"
MODULE = BUILD / "tests/libkokkos_module.so"


def build(name, source, *flags):
    Path("source.c").write_text("".join(f"#include <{h}>\n" for h in HEADERS) + source)
    kind = ["-shared", "-fPIC"] if name.endswith(".so") else []
    succeed("gcc", "-D_GNU_SOURCE", "source.c", "-o", name, *kind, *flags, "-ldl")


def test_a_pointer_that_the_program_has_changed_keeps_its_value():
    build("broken.so", "void absent(void); void call(void) { absent(); }")
    build("sound.so", "int nothing;")
    source = """int dry_run(const char* line) { return puts(line) < 0; }
    int (*run)(const char*) = system;
    int main(void) {
      run = dry_run;
      for (int count = 0; count < 50; ++count) dlopen("./broken.so", RTLD_NOW);
      dlopen("./sound.so", RTLD_NOW);
      return run("false");
    }"""
    build("program", source)
    assert run_as_alone("./program") == "false\n"


def test_a_library_that_binds_deeply_and_lazily_reaches_its_own_function():
    build("own.so", 'int system(const char* line) { return puts("own") < 0; }')
    build("caller.so", 'int call(void) { return system("false"); }', "./own.so", "-Wl,-z,lazy")
    source = """int main(void) {
      return ((int (*)(void))dlsym(dlopen("./caller.so", RTLD_LAZY | RTLD_DEEPBIND), "call"))();
    }"""
    build("program", source)
    assert run_as_alone("./program") == "own\n"


@pytest.mark.parametrize("change", ["", 'unsetenv("LD_PRELOAD");'])
def test_a_program_may_build_one_exec_function_on_another(change):
    source = """int execvpe(const char* file, char* const* words, char* const* variables) {
      environ = (char**)variables;
      return execvp(file, words);
    }
    int main(void) { CHANGE return execvp("echo", (char*[]){"echo", "ran", NULL}); }"""
    build("program", source.replace("CHANGE", change))
    assert run_as_alone("./program") == "ran\n"


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86 has that older version")
def test_an_older_version_of_a_function_keeps_its_behaviour():
    Path("script").write_text("echo ran")
    Path("script").chmod(0o755)
    source = """__asm__(".symver posix_spawn,posix_spawn@GLIBC_2.2.5");
    int main(void) {
      int error = posix_spawn(NULL, "script", NULL, NULL, (char*[]){"script", NULL}, environ);
      wait(NULL);
      return error;
    }"""
    build("program", source, "-Wl,-z,lazy")
    assert run_as_alone("./program") == "ran\n"


def test_dladdr_finds_a_wrapped_function_in_libc():
    source = "int main(void) { Dl_info in; dladdr(system, &in); return puts(in.dli_fname) < 0; }"
    build("program", source)
    assert "libc.so" in run_as_alone("./program")


@pytest.mark.parametrize(
    "start",
    [
        'execl(words[1], words[1], "counts", NULL)',
        'execlp(words[1], words[1], "counts", NULL)',
        'execle(words[1], words[1], "counts", NULL, environ)',
        "fexecve(open(words[1], O_RDONLY), words + 1, environ)",
        'pclose(popen(getenv("LINE"), "w"))',
    ],
)
def test_each_way_to_start_a_child_keeps_it_recorded(start):
    source = 'int main(int count, char** words) { unsetenv("LD_PRELOAD"); return START; }'
    build("program", source.replace("START", start))
    run_as_alone("env", f"LINE={KOKKOS_APP} counts", "./program", KOKKOS_APP, "counts")
    assert Report("run").calls("kernels")["axpy"] == 21


def test_a_script_may_expand_ld_preload_once_more():
    line = f"eval LD_PRELOAD=$LD_PRELOAD:libm.so.6 {KOKKOS_APP} counts"
    run_as_alone("env", "PLATFORM=linux", "sh", "-c", line)
    assert Report("run").calls("kernels")["axpy"] == 21


@pytest.mark.skipif(not MODULE.exists(), reason="it takes a shared Kokkos")
def test_a_program_for_gprof_has_its_modules_recorded_and_still_writes_its_profile():
    source = """int main(int count, char** words) {
      return ((int (*)(int, char**))dlsym(dlopen(words[1], RTLD_NOW), "main"))(2, words + 1);
    }"""
    build("program", source, "-pg", "-rdynamic")
    assert quern("run", "-o", "run", "--", "./program", MODULE, "counts").returncode == 0
    assert Report("run").calls("kernels")["axpy"] == 21 and Path("gmon.out").exists()


@pytest.mark.parametrize("taken", ["dlopen", "getenv"])
def test_kokkos_is_answered_in_a_program_that_takes_a_functions_address(taken):
    """annotate.h takes dlopen's. The linker then lists the name among the program's definitions."""
    source = """int main(void) {
      void* volatile address = TAKEN;
      return !address || !dlopen(NULL, RTLD_NOW) || puts(getenv("KOKKOS_TOOLS_LIBS")) < 0;
    }"""
    build("program", source.replace("TAKEN", taken), "-fPIE", "-pie")
    result = quern("run", "-q", "--", "env", "KOKKOS_TOOLS_LIBS=other.so", "./program")
    assert result.stdout.endswith("/libquern.so\n")


def assert_unseen_at_a_site(*command, **variables):
    preloads = f"{variables.get('LD_PRELOAD', '')}:{site_library()}"
    alone = execute(*command, env=variables)
    under = execute(*command, env=variables | {"LD_PRELOAD": preloads, "QUERN_SITE_DIR": "/site"})
    assert (under.returncode, under.stdout, under.stderr) == (0, alone.stdout, alone.stderr)


@pytest.mark.parametrize("is_preloaded", [False, True])
def test_a_getenv_that_needs_its_constructor_is_not_called_before_it(is_preloaded):
    source = """static char* (*real)(const char*);
    __attribute__((constructor)) static void find(void) { real = dlsym(RTLD_NEXT, "getenv"); }
    char* getenv(const char* name) { return real(name); }"""
    build("shim.so", source)
    linked = [] if is_preloaded else ["./shim.so"]
    build("program", 'int main(void) { return puts(getenv("PATH")) < 0; }', *linked)
    variables = {"LD_PRELOAD": "./shim.so"} if is_preloaded else {}
    assert_unseen_at_a_site("./program", **variables)
    run_as_alone("sh", "-c", "LD_PRELOAD=./shim.so:$LD_PRELOAD " * is_preloaded + "./program")


def test_at_a_site_the_address_of_getenv_stays_in_libc():
    source = """int main(void) {
      Dl_info in;
      return !dlopen(NULL, RTLD_NOW) || !dladdr(getenv, &in) || puts(in.dli_fname) < 0;
    }"""
    build("program", source, "-fPIE", "-pie")
    assert_unseen_at_a_site("./program")


@pytest.mark.parametrize("flag", ["-pg", "-no-pie", "-fsanitize=address"])
def test_at_a_site_programs_of_other_kinds_run_as_they_do_alone(flag):
    build("program", 'int main(void) { return !dlopen(NULL, 1) || !getenv("PATH"); }', flag)
    assert_unseen_at_a_site("./program")

# SPDX-License-Identifier: Apache-2.0
"""An installation works after it has moved, and so do the packages that are made of it."""
import re
import shutil
from pathlib import Path

import pytest

from harness import BUILD, SANITIZE, SEDOV, SOURCE, Report, execute, output_of, succeed
from harness import script, shell_line

pytestmark = pytest.mark.skipif(bool(SANITIZE), reason="a sanitised build is not for installing")
LMOD = Path("/usr/share/lmod/lmod/init/bash")

CONSUMER = """
cmake_minimum_required(VERSION 3.25)
project(consumer CXX)
find_package(quern 0.1 REQUIRED)
foreach(standard 11 20)
  add_executable(app${standard} app.cpp)
  set_target_properties(app${standard} PROPERTIES CXX_STANDARD ${standard})
  target_compile_options(app${standard} PRIVATE -Wall -Wextra -Werror)
  target_link_libraries(app${standard} quern::annotate)
endforeach()
target_compile_definitions(app11 PRIVATE QUERN_DISABLE)
"""
APP = (
    '#include <quern/annotate.hpp>\nint main() { quern::Region region("main"); quern::mark("m"); }'
)


def needs(*programs):
    return pytest.mark.skipif(not all(map(shutil.which, programs)), reason=f"it needs {programs}")


def said_by(*command, **options):
    return succeed(*command, **options).stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installation")
    said_by("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder)
    said_by("tar", "-xf", *folder.glob("*.tar.gz"), cwd=folder)
    (unpacked,) = folder.glob("quern-*/bin")
    return unpacked.parent.rename(folder / "moved here")


def profile_the_solver(setting):
    if not SEDOV.exists():
        pytest.skip("the solver was not built")
    said_by("bash", "-ec", f"{setting}; quern run --sample -- quern-sedov -s 5 -i 7")
    assert Report()["complete"] and Report().calls("regions")["step"] == 7


def test_a_moved_installation_builds_and_profiles_a_consumer(prefix):
    Path("CMakeLists.txt").write_text(CONSUMER)
    Path("app.cpp").write_text(APP)
    said_by("cmake", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    said_by("cmake", "--build", "build")
    said_by(prefix / "bin/quern", "run", "--", "sh", "-c", "build/app11 && build/app20")
    assert Report().paths() == {"main": 1, "main/m": 1}


def test_an_installation_holds_no_path_of_the_build(prefix):
    files = [path for path in prefix.rglob("*") if path.is_file()]
    source_path = re.compile(rb"(?<![\w.])" + re.escape(f"{SOURCE}/".encode()))
    assert [path for path in files if source_path.search(path.read_bytes())] == []


@needs("pkg-config")
def test_pkg_config_finds_the_headers_and_the_recorder(prefix):
    Path("app.cpp").write_text(APP)
    steps = """eval c++ app.cpp "$(pkg-config --cflags quern)"
        eval KOKKOS_TOOLS_LIBS="$(pkg-config --variable=recorder quern)"
        test -f "$KOKKOS_TOOLS_LIBS" """
    (folder,) = prefix.glob("lib*/**/pkgconfig")
    said_by("sh", "-ec", steps, env={"PKG_CONFIG_PATH": str(folder)})
    said_by(prefix / "bin/quern", "run", "--", "./a.out")
    assert Report().paths() == {"main": 1, "main/m": 1}


@pytest.mark.skipif(not LMOD.exists(), reason="Lmod is not installed")
def test_the_lmod_module_loads_and_unloads(prefix):
    load = f'. {LMOD};  module use "{prefix}/share/modulefiles"; module load quern'
    profile_the_solver(load)
    said_by("bash", "-ec", f"{load}; module unload quern; [[ $PATH != *moved* ]]")


@pytest.mark.skipif(not LMOD.exists(), reason="Lmod is not installed")
def test_the_sites_module_records_a_job_until_it_is_unloaded(prefix):
    Path("site").mkdir()
    job = shell_line(*script("init; for k; finalize"))
    load = f'. {LMOD}; module use "{prefix}/share/modulefiles"; module load quern-site'
    assert "without spaces" in execute("bash", "-c", load).stderr
    load = load.replace(str(prefix), str(shutil.copytree(prefix, Path.cwd() / "plain", True)))
    steps = (
        f'{load}; {job}; echo $ASAN_OPTIONS; module unload quern-site; {job}; echo "[$LD_PRELOAD]"'
    )
    said = said_by("bash", "-ec", steps, env={"QUERN_SITE_DIR": str(Path("site").resolve())})
    (run,) = (path for path in Path("site").iterdir() if path.is_dir())
    assert said.endswith(":verify_asan_link_order=0\ndone\n[]\n")
    assert Report(run).calls("kernels") == {"k": 1}


@needs("dpkg-shlibdeps", "file")
def test_the_debian_package_names_its_libraries_and_works():
    said_by(
        "cpack",
        "--config",
        BUILD / "CPackConfig.cmake",
        "-G",
        "DEB",
        "-B",
        Path.cwd(),
        "-DCPACK_DEBIAN_COMPRESSION_TYPE=zstd",
    )
    (package,) = Path().glob("quern_*.deb")
    assert re.search(
        "libarchive.*libfmt.*libzstd", said_by("dpkg-deb", "--field", package, "Depends")
    )
    said_by("dpkg-deb", "--extract", package, "root")
    profile_the_solver("PATH=$PWD/root/usr/bin:$PATH")


def flags_of(subcommand):
    return set(re.findall(r"(?m)(?:^  |^  -\w,)(--[\w-]+)", output_of(subcommand, "--help")))


@needs("man")
def test_man_shows_every_flag_without_a_warning(prefix):
    pages = {}
    for page in (prefix / "share/man/man1").iterdir():
        result = execute("man", "--warnings", "-l", page, env={"LC_ALL": "C"})
        assert (result.returncode, result.stderr) == (0, "")
        pages[page.stem] = result.stdout
    assert {"--trace", "--output"} <= flags_of("run")
    assert flags_of("run") | flags_of("diff") <= set(re.findall(r"--[\w-]+", pages["quern"])) | {
        "--help"
    }


def bash_offers(prefix, line):
    steps = """. "$0/share/bash-completion/completions/quern"; COMP_WORDS=("$@")
        COMP_CWORD=$(($# - 1)); _quern; printf '%s\\n' "${COMPREPLY[@]}" """
    return said_by("bash", "-c", steps, prefix, *line.replace("=", " = ").split(" "))


def fish_offers(prefix, line):
    steps = "source $argv[1]/share/fish/vendor_completions.d/quern.fish; complete -C $argv[2]"
    return re.sub(r"--\w+=|\t.*", "", said_by("fish", "--no-config", "-c", steps, prefix, line))


def zsh_offers(prefix, line):
    """Zsh completes only at a terminal, where ^X* puts all that it offers on the line."""
    steps = r"""zmodload zsh/zpty; zpty shell zsh -f
        zpty -w shell 'fpath+=$FOLDER; autoload compinit; compinit -u -D; bindkey -e'
        zpty -w shell 'zle -C all complete-word _generic; bindkey ^A all'
        zpty -w shell 'zstyle ":completion:all:*" completer _all_matches _complete'
        zpty -w shell 'zstyle ":completion:all:*" insert true'
        zpty -w shell 'quern() { print -l -- "${@:$KEPT}" > offers; exit }'
        zpty -w shell "$1"$'\1'
        zpty -r shell > /dev/null; cat offers"""
    variables = {"FOLDER": f"{prefix}/share/zsh/site-functions", "KEPT": str(line.count(" "))}
    return re.sub(
        r"--\w+=(?=\w)|=", "", said_by("zsh", "-fc", steps, "zsh", line, env=variables, timeout=30)
    )


@pytest.mark.parametrize(
    "offers",
    [
        bash_offers,
        pytest.param(fish_offers, marks=needs("fish")),
        pytest.param(zsh_offers, marks=needs("zsh")),
    ],
)
def test_a_shell_completes_subcommands_flags_and_values(prefix, offers):
    def words(line):
        return set(offers(prefix, line).split())

    assert words("quern r") == {"report", "run"}
    assert words("quern run --sa") == {"--sample", "--sample-from", "--sample-hz"}
    assert words("quern run --storage ") == {"auto", "mapped", "snapshot"}
    assert words("quern export --format=p") == {"perfetto", "pprof"}


def test_the_recipes_are_of_this_version():
    version = output_of("--version").split()[1]
    recipes = list((SOURCE / "packaging/easybuild").glob("*.eb"))
    assert recipes and all(
        f"quern-{version}-" in each.name and f"version = '{version}'" in each.read_text()
        for each in recipes
    )

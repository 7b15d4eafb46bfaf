# SPDX-License-Identifier: Apache-2.0
"""An installation works after it has moved."""
import re
from pathlib import Path

import pytest

from harness import BUILD, SANITIZE, SOURCE, Report, execute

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


@pytest.mark.skipif(bool(SANITIZE), reason="the consumer has no sanitizer")
def test_a_moved_installation_builds_and_profiles_a_consumer():
    execute("cmake", "--install", BUILD, "--prefix", "first", check=True)
    prefix = Path("first").rename("moved here").resolve()
    Path("CMakeLists.txt").write_text(CONSUMER)
    Path("app.cpp").write_text(APP)
    execute("cmake", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}", check=True)
    execute("cmake", "--build", "build", check=True)
    execute(prefix / "bin/quern", "run", "--", "sh", "-c", "build/app11 && build/app20", check=True)
    assert Report().paths() == {"main": 1, "main/m": 1}
    files = [path for path in prefix.rglob("*") if path.is_file()]
    source_path = re.compile(rb"(?<![\w.])" + re.escape(f"{SOURCE}/".encode()))
    assert [path for path in files if source_path.search(path.read_bytes())] == []

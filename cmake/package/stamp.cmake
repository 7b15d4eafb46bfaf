# SPDX-License-Identifier: Apache-2.0
# Writes NAME, VERSION and the commit of SOURCE_DIR to HEADER, which it leaves alone if they are there.
cmake_policy(VERSION 3.23...3.31)
execute_process(
  COMMAND git --no-optional-locks describe --always --dirty --abbrev=12 --exclude=*
  WORKING_DIRECTORY "${SOURCE_DIR}"
  OUTPUT_VARIABLE COMMIT
  OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
foreach(fact NAME VERSION COMMIT)
  string(REGEX REPLACE "[\\\"]" "\\\\\\0" escaped "${${fact}}")
  string(APPEND definitions "#define QUERN_PROJECT_${fact} \"${escaped}\"\n")
endforeach()
file(CONFIGURE OUTPUT "${HEADER}" CONTENT "@definitions@" @ONLY)

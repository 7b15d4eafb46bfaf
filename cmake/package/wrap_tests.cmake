# SPDX-License-Identifier: Apache-2.0
# CTest reads this before the tests of each folder that quern_profile_tests() covers. CMake cannot change
# a test's command once it is added, but CTest adds each test again, through a command that can be replaced.
cmake_policy(VERSION 3.23...3.31)

# CTest enters each folder that it reads, and no variable of its own says which that is.
macro(_quern_current_folder result)
  file(READ_SYMLINK /proc/self/cwd ${result})
endmacro()

function(_quern_wrap_tests runs recorder command)
  _quern_current_folder(folder)
  set_property(GLOBAL PROPERTY "quern_covers_${folder}" TRUE)
  set_property(GLOBAL PROPERTY quern_runs "${runs}")
  set_property(GLOBAL PROPERTY quern_wrapper /bin/sh "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/record-test.sh" "${recorder}"
                                             "${command}")
endfunction()

get_property(quern_is_wrapping GLOBAL PROPERTY quern_wrapper SET)
if(quern_is_wrapping)
  return()
endif()

# A test's own name, unless that is no plain file name or another test has it.
function(_quern_run_name test folder result)
  string(REGEX REPLACE "[^A-Za-z0-9_.+-]+|^[.-]" "_" name "${test}")
  string(SUBSTRING "${name}" 0 100 name)
  string(TOLOWER "${name}" key)
  get_property(is_taken GLOBAL PROPERTY quern_has_${key})
  set_property(GLOBAL PROPERTY quern_has_${key} TRUE)
  if(is_taken OR NOT name STREQUAL test)
    string(MD5 hash "${folder}/${test}")
    string(SUBSTRING "${hash}" 0 8 hash)
    string(APPEND name "-${hash}")
  endif()
  set(${result} "${name}" PARENT_SCOPE)
endfunction()

function(add_test)
  _quern_current_folder(folder)
  get_property(is_covered GLOBAL PROPERTY "quern_covers_${folder}")
  set(found NOTFOUND)
  if(is_covered AND NOT ARGV MATCHES "/regression-test\\.sh;check;")
    find_program(found NAMES "${ARGV1}" HINTS "${folder}" "${folder}/${CTEST_CONFIGURATION_TYPE}" NO_CACHE)
  endif()
  # A missing program is left to CTest, which does not count that as the failure that a test may expect.
  set(start "\"\${ARGV1}\"")
  if(found)
    get_property(wrapper GLOBAL PROPERTY quern_wrapper)
    get_property(runs GLOBAL PROPERTY quern_runs)
    _quern_run_name("${ARGV0}" "${folder}" run)
    set(start "\${wrapper} \"\${runs}/\${run}\" \"\${found}\"")
  endif()
  # One by one, since a list would split some arguments and drop the empty ones.
  set(call "_add_test(\"\${ARGV0}\" ${start}")
  set(index 2)
  while(index LESS ARGC)
    string(APPEND call " \"\${ARGV${index}}\"")
    math(EXPR index "${index} + 1")
  endwhile()
  cmake_language(EVAL CODE "${call})")
endfunction()

# SPDX-License-Identifier: Apache-2.0
# quern_profile_tests() and quern_add_regression_test().
cmake_policy(VERSION 3.23...3.31)

# What a test runs must be built even if quern was added with EXCLUDE_FROM_ALL.
function(_quern_build_with_all)
  if(NOT TARGET quern_for_tests)
    add_custom_target(quern_for_tests ALL)
    add_dependencies(quern_for_tests quern::recorder)
    if(TARGET quern::quern)
      add_dependencies(quern_for_tests quern::quern)
    endif()
  endif()
endfunction()

# Writes STEM.cmake, for CTest to include.
function(_quern_write_test_wrapping stem)
  set(command none)
  if(TARGET quern::quern)
    set(command "$<TARGET_FILE:quern::quern>")
  endif()
  file(
    GENERATE
    OUTPUT "${stem}-$<LOWER_CASE:$<CONFIG>>.cmake"
    CONTENT
      "include([==[${CMAKE_CURRENT_FUNCTION_LIST_DIR}/wrap_tests.cmake]==])
_quern_wrap_tests([==[${CMAKE_BINARY_DIR}/quern-runs]==] [==[$<TARGET_FILE:quern::recorder>]==] [==[${command}]==])\n")
  get_property(has_many_configs GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  set(config "${CMAKE_BUILD_TYPE}")
  if(has_many_configs)
    set(config "\${CTEST_CONFIGURATION_TYPE}")
  endif()
  file(WRITE "${stem}.cmake" "string(TOLOWER \"${config}\" quern_config)
include(\"${stem}-\${quern_config}.cmake\" OPTIONAL)\n")
endfunction()

# Each folder includes it, since CTest may be started in any. It comes first, since the tests that
# GoogleTest and Catch2 discover come from such files too.
function(_quern_cover_folders)
  get_property(stem GLOBAL PROPERTY quern_test_wrapping)
  set(folders "${CMAKE_CURRENT_BINARY_DIR}")
  while(folders)
    list(POP_FRONT folders folder)
    get_directory_property(others DIRECTORY "${folder}" TEST_INCLUDE_FILES)
    list(REMOVE_ITEM others "${stem}.cmake")
    set_property(DIRECTORY "${folder}" PROPERTY TEST_INCLUDE_FILES "${stem}.cmake" ${others})
    get_directory_property(below DIRECTORY "${folder}" SUBDIRECTORIES)
    list(APPEND folders ${below})
  endwhile()
endfunction()

# With QUERN_PROFILE_TESTS on, CTest records each test of this folder and those below it.
function(quern_profile_tests)
  if(ARGC GREATER 0)
    message(FATAL_ERROR "quern_profile_tests() takes no arguments. It covers this folder and those below it.")
  endif()
  option(QUERN_PROFILE_TESTS "Record each CTest test with quern, into quern-runs in the build folder" OFF)
  if(NOT QUERN_PROFILE_TESTS)
    return()
  endif()
  _quern_build_with_all()
  get_property(stem GLOBAL PROPERTY quern_test_wrapping)
  if(NOT stem)
    set(stem "${CMAKE_BINARY_DIR}/CMakeFiles/quern-profile-tests")
    set_property(GLOBAL PROPERTY quern_test_wrapping "${stem}")
    _quern_write_test_wrapping("${stem}")
  endif()
  cmake_language(DEFER CALL _quern_cover_folders)
endfunction()

# quern_add_regression_test(NAME name {COMMAND|BENCHMARK} program [argument...] [BASELINE file]
#                           [FAIL_OVER percent] [REPEAT count] [WORKING_DIRECTORY folder]
#                           [DIFF_OPTIONS option...])
function(quern_add_regression_test)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "NAME;BASELINE;FAIL_OVER;REPEAT;WORKING_DIRECTORY" "COMMAND;BENCHMARK;DIFF_OPTIONS")
  foreach(default "BASELINE;baselines/${arg_NAME}.json" "FAIL_OVER;5" "REPEAT;7" "WORKING_DIRECTORY;.")
    list(POP_FRONT default keyword)
    if(NOT DEFINED arg_${keyword})
      set(arg_${keyword} "${default}")
    endif()
  endforeach()
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    set(problem "does not know \"${arg_UNPARSED_ARGUMENTS}\". Start with NAME, and put the program after COMMAND")
  elseif(DEFINED arg_KEYWORDS_MISSING_VALUES)
    set(problem "needs a value after ${arg_KEYWORDS_MISSING_VALUES}")
  elseif(NOT arg_NAME MATCHES "^[A-Za-z0-9_][A-Za-z0-9_.+-]*$")
    set(problem "needs a NAME of letters, digits, '_', '.', '+' and '-'")
  elseif((DEFINED arg_COMMAND AND DEFINED arg_BENCHMARK) OR NOT (DEFINED arg_COMMAND OR DEFINED arg_BENCHMARK))
    set(problem "needs either COMMAND or BENCHMARK")
  elseif(TARGET quern_baseline_${arg_NAME})
    set(problem "has the NAME of another regression test. Choose a new one")
  elseif("" IN_LIST arg_COMMAND OR "" IN_LIST arg_BENCHMARK)
    set(problem "cannot pass on an empty argument. Put the command in a script")
  elseif(NOT arg_REPEAT MATCHES "^[0-9]+$" OR arg_REPEAT LESS 3)
    set(problem "needs a REPEAT of 3 or more to know the noise, not \"${arg_REPEAT}\"")
  elseif(NOT arg_FAIL_OVER MATCHES "^[0-9]+(\\.[0-9]+)?$")
    set(problem "needs a number of percent after FAIL_OVER, such as 5, not \"${arg_FAIL_OVER}\"")
  else()
    set(problem "")
  endif()
  if(problem)
    message(FATAL_ERROR "quern_add_regression_test(${arg_NAME}) ${problem}.")
  endif()

  set(quern none)
  if(TARGET quern::quern)
    set(quern "$<TARGET_FILE:quern::quern>")
    _quern_build_with_all()
  else()
    message(WARNING "The regression test ${arg_NAME} will fail, since the quern command is not built. "
                    "Install fmt, nlohmann_json, CLI11, SQLite, libarchive and zstd, or use an installed quern.")
  endif()
  set(kind program)
  if(DEFINED arg_BENCHMARK)
    set(kind benchmark)
    set(arg_COMMAND "${arg_BENCHMARK}")
  endif()
  list(GET arg_COMMAND 0 program)
  if(program MATCHES "^[A-Za-z0-9_.:+-]+$")
    # The target may come later. Both branches of an IF are evaluated, so each must name one that exists.
    set(target "$<IF:$<TARGET_EXISTS:${program}>,${program},quern::recorder>")
    string(LENGTH "${program}" length)
    string(SUBSTRING "${arg_COMMAND}" ${length} -1 arguments)
    set(arg_COMMAND "$<IF:$<TARGET_EXISTS:${program}>,$<TARGET_FILE:${target}>,${program}>${arguments}")
  endif()
  cmake_path(ABSOLUTE_PATH arg_BASELINE NORMALIZE)
  cmake_path(ABSOLUTE_PATH arg_WORKING_DIRECTORY BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" NORMALIZE)

  cmake_path(ABSOLUTE_PATH arg_NAME BASE_DIRECTORY "${CMAKE_BINARY_DIR}/quern-runs" OUTPUT_VARIABLE results)
  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/regression-test.sh")
  set(settings "${quern}" ${kind} ${arg_REPEAT} "${arg_BASELINE}" "${results}")

  add_test(
    NAME ${arg_NAME}
    COMMAND sh "${script}" check ${settings} --fail-over ${arg_FAIL_OVER} ${arg_DIFF_OPTIONS} -- ${arg_COMMAND}
    WORKING_DIRECTORY "${arg_WORKING_DIRECTORY}")
  set_tests_properties(${arg_NAME} PROPERTIES RUN_SERIAL TRUE LABELS quern-regression)
  add_custom_target(
    quern_baseline_${arg_NAME}
    COMMAND sh "${script}" refresh ${settings} -- ${arg_COMMAND}
    WORKING_DIRECTORY "${arg_WORKING_DIRECTORY}"
    COMMENT "Measuring the baseline of ${arg_NAME}"
    USES_TERMINAL VERBATIM)
  if(NOT TARGET quern_baselines)
    add_custom_target(quern_baselines)
  endif()
  add_dependencies(quern_baselines quern_baseline_${arg_NAME})
endfunction()

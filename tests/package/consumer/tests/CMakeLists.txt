# SPDX-License-Identifier: Apache-2.0
include(GoogleTest)
add_executable(with_gtest with_gtest.cpp)
target_link_libraries(with_gtest PRIVATE quern::gtest_main)
gtest_discover_tests(with_gtest)

add_executable(with_catch2 with_catch2.cpp)
target_link_libraries(with_catch2 PRIVATE quern::catch2_main)
add_test(NAME catch2 COMMAND with_catch2)

add_test(NAME "odd/name 1" COMMAND solver "a;b" "" "$x \"y\" ]=]")
set_tests_properties("odd/name 1" PROPERTIES PASS_REGULAR_EXPRESSION "^<a.b><><.x \"y\" .=.>\n")
add_test(NAME "odd_name/1" COMMAND solver)
add_test(NAME fails COMMAND sh -c "exit 3")
set_tests_properties(fails PROPERTIES WILL_FAIL TRUE)

quern_profile_tests()

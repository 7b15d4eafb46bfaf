// SPDX-License-Identifier: Apache-2.0
// quern::benchmark_main. Like the other mains, it is compiled into each program that links it.
#include "quern/benchmark/main.hpp"

int main(int argc, char** argv) { return quern::run_benchmarks(argc, argv); }

// SPDX-License-Identifier: Apache-2.0
#include "cli/program.hpp"

int main(int argc, char** argv) {
  return quern::cli::run_program({argc > 0 ? argv + 1 : argv, argv + argc});
}

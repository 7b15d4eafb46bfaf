// SPDX-License-Identifier: Apache-2.0
// The command line: LULESH's flags, and a few more.
#pragma once

#include <limits>
#include <optional>
#include <string_view>

namespace sedov {

struct Options {
  std::optional<int> edge_per_rank;
  std::optional<int> edge;
  int most_steps = std::numeric_limits<int>::max();
  std::optional<double> fixed_step;
  int materials = 11;
  int imbalance = 1;
  int extra_cost = 1;
  bool progress = false;
  bool quiet = false;
  bool write_mesh = false;
  bool help = false;
};

/// Throws std::invalid_argument.
Options parse_options(int argc, char** argv);

std::string_view usage();

}  // namespace sedov

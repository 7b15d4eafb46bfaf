// SPDX-License-Identifier: Apache-2.0
// Whether a comparison lets a change through.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/diff/comparison.hpp"

namespace quern::analysis {

struct Limit {
  std::optional<double> slowdown;  ///< as a fraction
  std::optional<double> growth;    ///< of an exact count
  bool is_strict = false;          ///< nothing may remain unsure of the slowdown
  bool allows_removal = false;
};

/// Its lists point into the comparison.
struct Gate {
  enum class Outcome : std::uint8_t { passed, failed, inconclusive };
  using Changes = std::vector<const Comparison::Change*>;

  Limit limit;
  Outcome outcome = Outcome::passed;
  Changes too_slow;
  Changes vanished;
  std::vector<const Comparison::CountChange*> grown;
  Changes in_doubt;                     ///< not shown to be too slow, nor to be within the limit
  std::optional<std::string> obstacle;  ///< why there is too little data, and what to do
};

Gate apply_gate(const Comparison& comparison, Limit limit);

/// Why no verdict can be trusted, if so, and what to do.
std::optional<std::string> lack_of_data(const Comparison& comparison);

/// Whether more executions could no longer change the gate's outcome, or without a limit, a
/// verdict.
bool is_settled(const Comparison& comparison, std::optional<Limit> limit);

}  // namespace quern::analysis

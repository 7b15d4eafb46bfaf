// SPDX-License-Identifier: Apache-2.0
// Narrows and orders a summary's lists. Totals and shares stay those of the whole run.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "analysis/summary.hpp"

namespace quern::analysis {

enum class SortKey : std::uint8_t { time, calls, first, median, max, bytes, name };

inline constexpr std::array<std::pair<std::string_view, SortKey>, 7> sort_keys{{
    {"time", SortKey::time},
    {"calls", SortKey::calls},
    {"first", SortKey::first},
    {"median", SortKey::median},
    {"max", SortKey::max},
    {"bytes", SortKey::bytes},
    {"name", SortKey::name},
}};

/// What an entry is sorted by.
double weight(const Timing& timing, SortKey key);
double weight(const Timing& timing, const std::optional<DeviceTime>& device, SortKey key);

/// Greatest first, or by name from A. A list that lacks the key goes by time, and Views by size.
void sort_lists(Summary& summary, SortKey key);

struct Filter {
  /// A label or name must contain one of `include`, if any are given, and none of `exclude`. Case
  /// does not matter.
  std::vector<std::string> include;
  std::vector<std::string> exclude;
  double min_share = 0;  ///< of the run's time, from 0 to 1

  /// By `include` and `exclude` alone.
  [[nodiscard]] bool passes(std::string_view label, std::string_view name) const;
};

/// The tree keeps what lies above and below a match.
void filter_lists(Summary& summary, const Filter& filter);

struct TreeRow {
  PathIndex path;
  std::size_t depth;
};

/// The paths that are not hidden, each followed by its children in the order of `key`.
std::vector<TreeRow> walk_tree(const Summary& summary, SortKey key);

}  // namespace quern::analysis

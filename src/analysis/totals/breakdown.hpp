// SPDX-License-Identifier: Apache-2.0
// One process's part of a summary's tree, thread by thread. The summary needs Detail::nodes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/summary.hpp"

namespace quern::analysis {

/// What one thread spent at one path. Over all threads, these add up to the tree's figures.
struct Cost {
  std::uint32_t thread = 0;
  std::optional<PathIndex> path;  ///< nothing for its time outside all of them
  std::uint64_t calls = 0;
  std::uint64_t bytes = 0;
  Seconds total{};
  Seconds self{};
  Seconds device_self{};
  MetricValues metrics{};
};

/// In the order of threads, then paths. `entry` is the summary's for `process`.
std::vector<Cost> break_down(const model::Process& process, const Process& entry);

/// For each path, the time of the device's work that it launched and its children did not.
std::vector<Seconds> device_self_times(const Summary& summary);

/// For each node, the number of its thread. The main thread is 0.
std::vector<std::uint32_t> thread_numbers(const model::Process& process);

std::string thread_name(std::uint32_t number);

/// Such as "rank 3: app on node7, pid 4711".
std::string process_name(const Summary& summary, const Process& entry);

/// A name for formats in which an empty one would vanish.
inline std::string_view or_unnamed(std::string_view name) {
  return name.empty() ? "(unnamed)" : name;
}

}  // namespace quern::analysis

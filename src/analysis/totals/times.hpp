// SPDX-License-Identifier: Apache-2.0
// Adds processes' call trees to a summary: the merged tree, the flat lists and the split of time.
//
// Each moment of a thread is charged once, to the innermost kernel or copy that the user asked for.
// What Kokkos does inside one (its fences, its fill kernels) is listed with exact counts, but its
// time stays with the call that caused it. Time that no such call holds is outside Kokkos.
#pragma once

#include <cstddef>
#include <map>
#include <unordered_map>
#include <vector>

#include "analysis/summarise.hpp"
#include "analysis/totals/devices.hpp"
#include "analysis/totals/subject.hpp"

namespace quern::analysis {

/// Whether a thread that does this has its time counted in the run's.
inline bool is_work(Kind kind) {
  return model::is_kernel(kind) || kind == Kind::copy || kind == Kind::fence ||
         kind == Kind::device_call || kind == Kind::mpi_call;
}

/// A node's time with that of its unfinished call.
inline Seconds elapsed(const model::Node& node) {
  return node.total + node.open_for.value_or(Seconds{});
}

/// For each node, its time in none of its children.
std::vector<Seconds> self_times(const model::Process& process);

class TimeTotals {
 public:
  explicit TimeTotals(Summary& summary)
      : summary_(summary), subjects_(*summary.labels), device_(summary) {}

  /// Also fills in the entry's `open` and `paths`. Returns the context of each node.
  std::vector<Context> add(const model::Process& process, Process& entry, Detail detail);

  /// Needs the summary's ranks.
  void finish();

 private:
  using PathKey = std::pair<std::optional<PathIndex>, const Subject*>;
  struct PathHash {
    std::size_t operator()(const PathKey& key) const {
      return std::hash<const Subject*>()(key.second) +
             std::hash<std::optional<PathIndex>>()(key.first);
    }
  };

  struct Thread {
    bool counts = false;
    Seconds time{};
    Seconds outside_regions{};
    std::vector<Process::Open> open;
  };

  /// Returns the node's own context.
  Context add_below(Context context, const model::Node& node, Seconds self, Thread& thread,
                    std::uint32_t execution);
  PathIndex path_of(std::optional<PathIndex> parent, const Subject& subject);
  void add_node(const model::Node& node, Seconds self, Subject& subject, Context& context,
                std::uint32_t execution);
  void add_device_node(const model::Node& stored, Context& context, std::uint32_t execution);
  void add_to_ranks(const model::Process& process, const std::vector<Context>& contexts);
  void list(Subject& subject);

  Summary& summary_;
  std::size_t process_count_ = 0;
  Subjects subjects_;
  DeviceTotals device_;
  std::unordered_map<PathKey, PathIndex, PathHash> paths_;
  std::vector<RankTally> path_ranks_;
  std::map<std::string_view, DualView> dual_views_;
};

}  // namespace quern::analysis

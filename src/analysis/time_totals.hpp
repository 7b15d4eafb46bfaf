// SPDX-License-Identifier: Apache-2.0
// Adds processes' call trees to a summary: the merged tree, the flat lists and the split of time.
//
// Each moment of a thread is charged once, to the innermost kernel or copy that the user asked for.
// What Kokkos does inside one (its fences, its fill kernels) is listed with exact counts, but its
// time stays with the call that caused it. Time that no such call holds is outside Kokkos.
#pragma once

#include <cstddef>
#include <map>
#include <vector>

#include "analysis/device_totals.hpp"
#include "analysis/subject.hpp"
#include "analysis/summary.hpp"

namespace quern::analysis {

class TimeTotals {
 public:
  explicit TimeTotals(Summary& summary)
      : summary_(summary), subjects_(*summary.labels), device_(summary) {}

  /// Returns what the process was still inside.
  std::vector<Process::Open> add(const model::Process& process);

  void finish();

 private:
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
  void add_device_node(const model::Node& node, Context context, std::uint32_t execution);
  void list(Subject& subject);

  Summary& summary_;
  std::size_t process_count_ = 0;
  Subjects subjects_;
  DeviceTotals device_;
  std::map<std::pair<std::optional<PathIndex>, const Subject*>, PathIndex> paths_;
  std::map<std::string_view, DualView> dual_views_;
};

}  // namespace quern::analysis

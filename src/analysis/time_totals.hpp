// SPDX-License-Identifier: Apache-2.0
// Adds processes' call trees to a summary: the merged tree, the flat lists and the split of time.
//
// Each moment of a thread is charged once, to the innermost kernel or copy that the user asked for.
// What Kokkos does inside one (its fences, its fill kernels) is listed with exact counts, but its
// time stays with the call that caused it. Time that no such call holds is outside Kokkos.
#pragma once

#include <cstddef>
#include <map>
#include <tuple>
#include <vector>

#include "analysis/summary.hpp"
#include "analysis/tally.hpp"

namespace quern::analysis {

class TimeTotals {
 public:
  explicit TimeTotals(Summary& summary) : summary_(summary) {}

  /// Returns what the process was still inside.
  std::vector<Process::Open> add(const model::Process& process);

  void finish();

 private:
  /// What nodes of one kind and label have in common, wherever they are.
  struct Subject {
    Kind kind = Kind::region;
    std::string_view label;
    std::string_view name;
    Origin origin = Origin::user;
    std::optional<std::string_view> view;
    Backend backend = Backend::serial;
    bool device_side = false;
    bool to_itself = false;
    bool fenced = false;
    bool selected = false;
    std::uint64_t bytes = 0;
    Tally tally;
    std::map<std::optional<PathIndex>, Place> places;
  };

  /// What a node passes on to its children.
  struct Context {
    bool selected = false;
    std::optional<PathIndex> path;
    Subject* charged = nullptr;
    std::size_t thread = 0;
  };

  Subject& subject_of(const model::Node& node);
  void describe(Subject& subject, const model::Node& node);
  PathIndex path_of(std::optional<PathIndex> parent, const Subject& subject);
  void add_node(const model::Node& node, Seconds self, Subject& subject, Context& context,
                std::uint32_t execution);
  void tell_namesakes_apart();
  void list(Subject& subject);

  Summary& summary_;
  std::size_t process_count_ = 0;
  std::map<std::tuple<Kind, int, bool, std::string_view>, Subject> subjects_;
  std::vector<Subject*> in_order_;  ///< of first appearance
  std::map<std::pair<std::optional<PathIndex>, const Subject*>, PathIndex> paths_;
  std::map<std::string_view, DualView> dual_views_;
};

}  // namespace quern::analysis

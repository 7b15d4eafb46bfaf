// SPDX-License-Identifier: Apache-2.0
// What nodes of one kind and label have in common, wherever they are: a name, and totals.
#pragma once

#include <map>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "analysis/summary.hpp"
#include "analysis/totals/ranks.hpp"
#include "analysis/totals/tally.hpp"

namespace quern::analysis {

struct Subject {
  Kind kind = Kind::region;
  std::string_view label;
  std::string_view name;
  Origin origin = Origin::user;
  std::optional<std::string_view> view;
  Backend backend = Backend::serial;
  bool device_side = false;
  bool to_itself = false;

  bool listed = false;  ///< whether it gets a row of its own
  bool fenced = false;
  std::uint64_t bytes = 0;
  MetricValues metrics;
  Tally tally;
  RankTally ranks;
  std::map<std::optional<PathIndex>, Place> places;
  std::optional<DeviceTime> device;
  std::vector<LaunchSite> sites;
  std::shared_ptr<const Explanation> explanation;
};

/// Where a node is, as its parent passes that on.
struct Context {
  bool selected = false;
  std::size_t thread = 0;
  std::optional<PathIndex> path;
  const Subject* region = nullptr;
  Subject* own = nullptr;        ///< of the node itself, if it is selected and on the host
  Subject* kernel = nullptr;     ///< the innermost, though it be one of Kokkos' own
  Subject* charged = nullptr;    ///< the innermost call that the program itself made
  std::string_view device_call;  ///< if it has no path of its own
};

class Subjects {
 public:
  explicit Subjects(Labels& labels) : labels_(labels) {}

  Subject& of(const model::Node& node);

  /// In the order of their first appearance.
  [[nodiscard]] const std::vector<Subject*>& all() const { return in_order_; }

  /// Two lambdas in one function have different labels and the same short name.
  void tell_namesakes_apart();

 private:
  /// The kind, a variant of it such as the back end, whether it is folded, and the label.
  using Key = std::tuple<Kind, int, bool, std::string_view>;
  struct Hash {
    std::size_t operator()(const Key& key) const {
      return std::hash<std::string_view>()(std::get<3>(key));
    }
  };

  Labels& labels_;
  std::unordered_map<Key, Subject, Hash> subjects_;
  std::vector<Subject*> in_order_;
};

inline bool is_dual_view(Kind kind) {
  return kind == Kind::dual_view_sync || kind == Kind::dual_view_modify;
}

}  // namespace quern::analysis

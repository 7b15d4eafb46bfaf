// SPDX-License-Identifier: Apache-2.0
// Many results of one project in order, as a series of times for each kernel.
#pragma once

#include <cmath>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "analysis/results/results.hpp"
#include "analysis/selection.hpp"

namespace quern::analysis {

/// A kernel in one result. A figure that is unknown is NaN.
struct Point {
  std::uint32_t entry = 0;    ///< the result's place in the history
  std::uint32_t machine = 0;  ///< the kind that measured it
  float log_time = NAN;       ///< of the mean call in the median execution
  float calls = 0;

  /// The least over the executions. A machine's other users only ever add time.
  float log_best_mean = NAN;
  float log_best_median = NAN;
  float log_fastest = NAN;
};

/// By their entries.
using Points = std::vector<Point>;

Point point_of(const Results::Timed& timed);

/// The place of the first point that is not before `entry`.
std::size_t place_in(const Points& points, std::uint32_t entry);
const Point* point_in(const Points& points, std::uint32_t entry);

struct History {
  struct Entry {
    std::string source;
    Provenance provenance;
    std::map<std::string, std::string> setting;
    std::uint32_t machine = 0;
    std::uint32_t revision = 0;  ///< rises along the history; results of one commit share it
  };

  struct Series {
    Results::Key key;
    std::string label;
    std::string name;
    double share = 0;  ///< the greatest that it had in a result
    Points points;

    [[nodiscard]] bool is_leaf() const { return key.first <= Results::Kind::benchmark; }
  };

  enum class Order : std::uint8_t { git, commit_date, date, name };

  std::vector<Entry> entries;
  std::vector<Series> series;         ///< by key
  std::vector<std::string> machines;  ///< each kind, in words
  Order order = Order::name;
  bool is_of_benchmarks = false;
  std::vector<Warning> warnings;

  [[nodiscard]] const Series* find(const Results::Key& key) const;
};

/// The hardware and its use in words, without the host's name.
std::string machine_of(const std::map<std::string, std::string>& setting);
std::string host_of(const std::map<std::string, std::string>& setting);

/// Keeps only a few figures of each kernel from the results that it is given, in any order.
class HistoryBuilder {
 public:
  /// Leaves out a result that is flawed, or that it has seen: a run may lie beside its own report.
  void add(const Results& results);

  /// Returns whether it is new, and takes it as seen from now on.
  bool note_as_seen(const Results& results);

  void leave_out(std::string reason) { left_out_.push_back(std::move(reason)); }
  [[nodiscard]] bool has_commits() const;

  /// `repository` has the commits that git knows, each after its parents.
  [[nodiscard]] History finish(const std::vector<Provenance>& repository) &&;

 private:
  std::vector<History::Entry> entries_;
  std::map<Results::Key, History::Series> series_;
  std::vector<std::string> left_out_;
  std::set<std::tuple<Seconds, Seconds, std::string>> seen_;  ///< date, sum of times, and commit
  bool has_runs_ = false;
};

}  // namespace quern::analysis

// SPDX-License-Identifier: Apache-2.0
// Finds which of several settings runs a program fastest. They take turns in rounds, and one that
// is firmly slower than the leader drops out. docs/reference/regressions.md has the method, and
// benchmarks/settings.py measures its errors.
#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "analysis/diff/comparison.hpp"

namespace quern::analysis {

/// Variables and their values. An empty value leaves its variable unset.
using Setting = std::vector<std::pair<std::string, std::string>>;

/// As it would be typed before a command.
std::string text_of(const Setting& setting);

class Race {
 public:
  enum class Standing : std::uint8_t { best, equal, unsure, slower, failed };
  static constexpr std::array<std::string_view, 5> standing_names{"best", "equal", "unsure",
                                                                  "slower", "failed"};

  struct Entry {
    Setting setting;
    Results results{};
    std::map<std::size_t, Seconds> times{};  ///< of the whole command, by round
    Standing standing = Standing::unsure;
    double ratio = 1;  ///< of its time to the leader's
    std::optional<Comparison::Interval> interval{};

    /// It must have run.
    [[nodiscard]] Seconds usual_time() const {
      return results.times.at({Results::Kind::run, ""}).usual_call();
    }
  };

  explicit Race(const std::vector<Setting>& settings);

  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }

  /// Those that are to run in the next round.
  [[nodiscard]] std::vector<std::size_t> runners() const;
  void add(std::size_t index, const Results& execution);
  /// If no other is in play, the slower ones are again.
  void fail(std::size_t index);

  /// After each round. Returns whether more rounds would tell nothing new.
  bool end_round();
  /// After the last.
  void finish();

  /// The fastest so far, whether or not that is firm. Nothing if all have failed.
  [[nodiscard]] std::optional<std::size_t> leader() const;
  [[nodiscard]] std::optional<std::size_t> best() const;

  /// The setting with which to compare the best one's kernels: the first, or else the next best.
  [[nodiscard]] std::optional<std::size_t> base() const;

 private:
  void judge();
  [[nodiscard]] bool is_in_play(std::size_t index) const {
    return entries_[index].standing < Standing::slower;
  }

  std::vector<Entry> entries_;
  std::size_t rounds_ = 0;
  std::size_t next_look_ = 4;
};

}  // namespace quern::analysis

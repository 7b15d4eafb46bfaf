// SPDX-License-Identifier: Apache-2.0
// What comparisons and histories are made of: the times and counts in a run or its JSON report, or
// in Google Benchmark's JSON.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "analysis/summary.hpp"
#include "analysis/tables/column.hpp"

namespace quern::analysis {

/// What is compared as a plain amount, with no statistics.
struct Measure {
  Column column;
  bool is_exact;  ///< or else it differs from one execution to the next
};

/// In the order in which they are shown.
const std::vector<Measure>& measures();

/// Which code was measured, and when. Times are since 1970.
struct Provenance {
  std::string commit;
  std::string subject;  ///< the first line of the commit's message
  std::optional<Seconds> committed;
  std::optional<Seconds> measured;

  /// The commit ends in "-dirty" if its checkout had been edited.
  [[nodiscard]] std::string hash() const { return commit.substr(0, commit.rfind("-dirty")); }
  [[nodiscard]] bool is_dirty() const { return hash() != commit; }
};

struct Results {
  enum class Kind : std::uint8_t { kernel, benchmark, region, run };

  /// What stays the same from one build to the next.
  using Key = std::pair<Kind, std::string>;

  /// One execution of a program, or one repetition of a benchmark.
  struct Sample {
    double calls = 0;
    Seconds total{};
    std::optional<Seconds> min;  ///< this and the median are of single calls
    std::optional<Seconds> median;
  };

  struct Timed {
    std::string label;
    std::string name;  ///< for people
    bool on_device = false;
    std::vector<Sample> samples;  ///< in order; one with no calls stands for an absence

    [[nodiscard]] Sample sum() const;
    [[nodiscard]] double calls_each() const;  ///< in one execution

    /// The mean call of the median execution, since one stall should not set it.
    [[nodiscard]] Seconds usual_call() const;
  };

  std::string source;  ///< for people
  bool is_of_benchmarks = false;
  std::size_t executions = 0;  ///< or the most repetitions

  std::map<Key, Timed> times;

  /// By the place in `measures()` and the subject, and summed over executions.
  std::map<std::pair<std::size_t, std::string>, double> counts;

  /// The message of each benchmark that reported an error, by its label.
  std::map<std::string, std::string> failed_cases;

  std::map<std::string, std::string> setting;  ///< "host", "back end" and so on
  Provenance provenance;
  bool is_filtered = false;
  std::vector<std::string> flaws;  ///< each completes "The base …"

  /// Adds later executions of the same command.
  void append(const Results& later);
};

inline constexpr std::array<std::string_view, 4> kind_names{"kernel", "benchmark", "region", "run"};

/// A kernel's share is of all kernels' time, and a region's is of the run.
class Shares {
 public:
  explicit Shares(const Results& results);
  [[nodiscard]] double of(Results::Kind kind, const Results::Timed& timed) const;

 private:
  std::map<Results::Kind, Seconds> wholes_;
  std::size_t benchmarks_ = 0;
};

Results results_of(const Summary& summary, const std::string& source);

/// Both throw model::Error, which names the place of a fault.
Results parse_results(std::string json, const std::string& source);
Results read_results(const std::filesystem::path& file);

}  // namespace quern::analysis

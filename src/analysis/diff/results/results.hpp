// SPDX-License-Identifier: Apache-2.0
// One side of a comparison: the times and counts in a run or its JSON report, or in Google
// Benchmark's JSON.
#pragma once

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

struct Results {
  enum class Kind : std::uint8_t { kernel, benchmark, region, run };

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
  };

  std::string source;  ///< for people
  bool is_of_benchmarks = false;
  std::size_t executions = 0;  ///< or the most repetitions

  /// By what stays the same from one build to the next.
  std::map<std::pair<Kind, std::string>, Timed> times;

  /// By the place in `measures()` and the subject, and summed over executions.
  std::map<std::pair<std::size_t, std::string>, double> counts;

  std::map<std::string, std::string> setting;  ///< "host", "back end" and so on
  bool is_filtered = false;
  std::vector<std::string> flaws;  ///< each completes "The base …"

  /// Adds later executions of the same command.
  void append(const Results& later);
};

Results results_of(const Summary& summary, const std::string& source);

/// Both throw model::Error, which names the place of a fault.
Results parse_results(std::string json, const std::string& source);
Results read_results(const std::filesystem::path& file);

}  // namespace quern::analysis

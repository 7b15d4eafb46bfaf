// SPDX-License-Identifier: Apache-2.0
// One side of a comparison: the times and counts in a JSON report, or in Google Benchmark's JSON.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "model/process.hpp"

namespace quern::model {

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

  enum class Measure : std::uint8_t {
    calls,
    allocations,
    copies,
    copied_bytes,
    peak_bytes,
    resident_bytes
  };

  std::string source;  ///< for people
  bool is_of_benchmarks = false;
  std::size_t executions = 0;  ///< or the most repetitions

  /// By what stays the same from one build to the next.
  std::map<std::pair<Kind, std::string>, Timed> times;

  std::map<std::pair<Measure, std::string>, double> counts;  ///< summed over executions
  std::map<std::string, std::string> setting;                ///< "host", "back end" and so on
  bool is_filtered = false;
  std::vector<std::string> flaws;  ///< each completes "The base …"

  /// Adds later executions of the same command.
  void append(const Results& later);
};

/// Both throw Error, which names the place of a fault.
Results parse_results(std::string json, const std::string& source);
Results read_results(const std::filesystem::path& file);

}  // namespace quern::model

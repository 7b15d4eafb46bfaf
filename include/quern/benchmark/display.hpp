// SPDX-License-Identifier: Apache-2.0
// Google Benchmark's own display. As a table, it loses the columns that only quern diff needs.
#pragma once

#include <benchmark/benchmark.h>

#include <vector>

namespace quern::detail {

class Display : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& context) override { return chosen_->ReportContext(context); }

  void ReportRuns(const std::vector<Run>& runs) override {
    std::vector<Run> shown = runs;
    const bool is_table = dynamic_cast<benchmark::ConsoleReporter*>(chosen_) != nullptr;
    for (Run& run : shown) {
      if (!is_table || run.counters.count("first_s") == 0) continue;
      for (const char* counter : {"calls", "min_s", "median_s"}) run.counters.erase(counter);
    }
    chosen_->ReportRuns(shown);
  }

  void Finalize() override { chosen_->Finalize(); }

 private:
  BenchmarkReporter* chosen_ = benchmark::CreateDefaultDisplayReporter();  ///< it keeps that
};

}  // namespace quern::detail

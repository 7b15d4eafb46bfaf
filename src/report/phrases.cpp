// SPDX-License-Identifier: Apache-2.0
#include "report/phrases.hpp"

#include <fmt/format.h>

#include <fmt/ranges.h>
#include <cmath>

#include <algorithm>
#include <cstring>

#include "analysis/totals/ranks.hpp"
#include "text/text.hpp"
#include "text/units.hpp"

namespace quern::report {

std::string shown_name(std::string_view label) {
  return label.empty() ? "(unlabelled)" : std::string(label);
}

std::string_view view_name(std::string_view label) {
  if (label == "no-label") return "(unlabelled kokkos_malloc)";
  return label.empty() ? "(unlabelled Views)" : label;
}

std::string platform_text(const analysis::Summary& summary) {
  std::vector<std::string> parts;
  if (!summary.kokkos_version.empty()) {
    parts.push_back(fmt::format("Kokkos {} {}", summary.kokkos_version, summary.default_backend));
  }
  if (summary.openmp_threads) parts.push_back(count_text(*summary.openmp_threads, "thread"));
  const std::size_t executions = std::max<std::size_t>(summary.executions.size(), 1);
  const std::size_t ranks = summary.job.ranks.size();
  if (summary.only_one_job) parts.push_back(fmt::format("only job {}", summary.job.number));
  if (summary.jobs.size() > 1) {
    parts.push_back(count_text(summary.jobs.size(), "job"));
  } else if (summary.only_some_ranks) {
    std::vector<std::int32_t> numbers;
    numbers.reserve(summary.job.ranks.size());
    for (const analysis::Rank& rank : summary.job.ranks) numbers.push_back(rank.number);
    parts.push_back("only " + analysis::ranks_text(numbers));
  } else if (ranks > 1) {
    parts.push_back(count_text(ranks, "rank"));
  }
  if (summary.processes.size() > executions * ranks)
    parts.push_back(count_text(summary.processes.size(), "process|processes"));
  if (executions > 1) parts.push_back(count_text(executions, "execution"));
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string path_word(const std::filesystem::path& path) {
  const std::string text = path.string();
  return shell_quoted(text.substr(0, 1) == "-" ? "./" + text : text);
}

std::string command_text(const std::vector<std::string_view>& command) {
  std::string text;
  for (const std::string_view word : command)
    text.append(text.empty() ? "" : " ").append(shell_quoted(word));
  return text;
}

std::string failure_text(const analysis::Summary& summary) {
  const auto failed =
      std::find_if(summary.executions.begin(), summary.executions.end(),
                   [](const analysis::Execution& execution) { return execution.failed(); });
  return failed != summary.executions.end() ? fmt::format("The command {}.", fate_text(*failed))
                                            : "";
}

std::string fate_text(const analysis::Execution& execution) {
  if (execution.signal)
    return fmt::format("was ended by signal {} ({})", *execution.signal,
                       strsignal(*execution.signal));
  return execution.exit_status ? fmt::format("exited with status {}", *execution.exit_status)
                               : "was not seen to end";
}

std::string figure_text(analysis::Unit unit, double value) {
  using analysis::Unit;
  if (unit == Unit::number || value < 0) return fmt::format("{:.6g}", value);
  if (unit == Unit::share) return share_text(value);
  if (unit == Unit::seconds || unit == Unit::nanoseconds)
    return time_text(analysis::Seconds(unit == Unit::seconds ? value : value / 1e9));
  const auto whole = static_cast<std::uint64_t>(std::min(std::round(value), 1e19));
  if (unit == Unit::bytes) return size_text(whole);
  return std::abs(value - std::round(value)) < 1e-6 || value >= 1000 ? count_text(whole)
                                                                     : fmt::format("{:.2f}", value);
}

}  // namespace quern::report

// SPDX-License-Identifier: Apache-2.0
// quern export: writes a run in another tool's format.
#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "analysis/causal/causal.hpp"
#include "analysis/summarise.hpp"
#include "analysis/tables/table.hpp"
#include "cli/flags.hpp"
#include "export/stacks.hpp"
#include "format/affixes.hpp"
#include "report/phrases.hpp"
#include "session/export_file.hpp"
#include "session/whole_run.hpp"
#include "text/text.hpp"

namespace quern::cli {
namespace {

using exports::Format;

struct ExportArguments {
  RunChoice run;
  const Format* format = nullptr;
  session::ExportFile file;
  const analysis::Table* table = nullptr;
  const exports::Metric* metric = nullptr;
};

template <typename List>
std::string names_of(const List& list) {
  std::string names;
  for (const auto& entry : list) names.append(names.empty() ? "" : "|").append(entry.name);
  return names;
}

template <typename List>
const auto* find_named(const List& list, std::string_view name) {
  const auto found =
      std::find_if(list.begin(), list.end(), [&](const auto& entry) { return entry.name == name; });
  if (found == list.end()) throw BadValue(names_of(list));
  return &*found;
}

// Without --format, the longest suffix that the output's name ends in decides.
const Format& choose_format(const ExportArguments& arguments) {
  const Format* chosen = arguments.format;
  const std::string name = arguments.file.path.value_or("").string();
  for (const Format& format : exports::formats()) {
    const bool fits = format::ends_with(name, format.suffix) ||
                      format::ends_with(name, fmt::format(".{}", format.name));
    if (arguments.format == nullptr && fits &&
        (chosen == nullptr || chosen->suffix.size() < format.suffix.size()))
      chosen = &format;
  }
  if (chosen == nullptr)
    throw std::runtime_error(
        fmt::format("choose a format with --format {}.", names_of(exports::formats())));
  session::check_can_write(*chosen);
  if (arguments.table != nullptr && chosen->name != "csv")
    throw std::runtime_error("--table is only for --format csv. An sqlite export has every table.");
  if (arguments.metric != nullptr && chosen->name != "folded")
    throw std::runtime_error(
        "--metric is only for --format folded. Other formats have every metric.");
  return *chosen;
}

void check_holds_enough(const analysis::Summary& summary, bool needs_trace) {
  if (summary.processes.empty()) {
    throw std::runtime_error(
        fmt::format("{} holds no events to export. quern report lists the likely causes.",
                    summary.path.string()));
  }
  if (!needs_trace || summary.has_trace()) return;
  throw std::runtime_error(fmt::format(
      "{} has no trace, which this export needs. Record one with: quern run --trace -- {}",
      summary.path.string(), report::command_text(summary.command)));
}

int export_run(const ExportArguments& arguments) {
  const Format& format = choose_format(arguments);
  const model::Run run = arguments.run.open();
  analysis::Summary summary = analysis::summarise(run, {}, analysis::Detail::nodes);
  const analysis::Table& table =
      arguments.table != nullptr ? *arguments.table : analysis::tables().front();
  const exports::Metric& metric =
      arguments.metric != nullptr ? *arguments.metric
                                  : *find_named(exports::metrics, summary.samples ? "cpu" : "time");
  const bool needs_trace = format.needs_trace || table.needs >= analysis::Needs::trace;
  check_holds_enough(summary, needs_trace);
  if (metric.name == "gpu" && summary.device.gpus.empty())
    throw std::runtime_error(
        fmt::format("{} has no time on a traced GPU. Leave --metric out.", summary.path.string()));
  if (metric.is_sampled && !summary.samples)
    throw std::runtime_error(fmt::format(
        "{} has no samples. Record them with quern run --sample, or leave --metric out.",
        summary.path.string()));
  if (format.name == "coz" && (!summary.causal || summary.causal->experiments == 0))
    throw std::runtime_error(fmt::format(
        "{} has no experiments. Make them with: quern causal -- ./app", summary.path.string()));
  if (summary.has_trace() && (format.name == "sqlite" || table.uses_waits()))
    session::WholeRun(run).add_waits(summary, /*alone=*/true);
  session::pass_on_warnings(summary, needs_trace || format.name == "sqlite");

  const std::string_view choice = format.name == "csv"      ? table.name
                                  : format.name == "folded" ? metric.name
                                                            : "";
  arguments.file.write({{summary, &run}, choice}, format);
  return 0;
}

}  // namespace

Command export_command() {
  const auto shared = std::make_shared<ExportArguments>();
  ExportArguments& arguments = *shared;
  using Text = const std::string&;
  std::vector<Flag> flags{
      arguments.run.path_argument(),
      {"-f,--format", "FORMAT",
       fmt::format("One of {}; without it, the output's extension decides",
                   replace_all(names_of(exports::formats()), "|", ", ")),
       [&](Text name) { arguments.format = find_named(exports::formats(), name); },
       [] { return names_of(exports::formats()); }},
      output_flag(arguments.file),
      table_flag(arguments.table, "For csv, which table (default kernels)"),
      {"--metric", names_of(exports::metrics),
       "For folded, what the values are (default time, or cpu if there are samples)",
       [&](Text name) { arguments.metric = find_named(exports::metrics, name); }},
      arguments.run.rank_flag(),
      arguments.run.job_flag(),
      quiet_flag(arguments.file),
  };
  return {"export",
          "[RUN] --format FORMAT [-o FILE]",
          "Write a run in another tool's format",
          std::move(flags),
          false,
          [shared](const std::vector<std::string>& /*program*/) { return export_run(*shared); }};
}

}  // namespace quern::cli

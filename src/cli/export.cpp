// SPDX-License-Identifier: Apache-2.0
// quern export: writes a run in another tool's format.
#include <fmt/core.h>

#include <algorithm>
#include <iostream>
#include <memory>
#include <set>

#include "analysis/causal/causal.hpp"
#include "analysis/summarise.hpp"
#include "cli/command.hpp"
#include "cli/progress.hpp"
#include "export/destination.hpp"
#include "export/stacks.hpp"
#include "export/tables.hpp"
#include "format/run.hpp"
#include "launch/child.hpp"
#include "text/text.hpp"
#include "text/units.hpp"

namespace quern::cli {
namespace {

namespace fs = std::filesystem;
using exports::Format;

struct ExportArguments {
  RunChoice run;
  const Format* format = nullptr;
  std::optional<fs::path> output;
  const exports::Table* table = nullptr;
  const exports::Metric* metric = nullptr;
  bool quiet = false;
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
  const std::string name = arguments.output.value_or("").string();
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
  if (chosen->write == nullptr) {
    throw std::runtime_error(
        fmt::format("this quern cannot write {}. Install {} and build quern again.", chosen->name,
                    chosen->library));
  }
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
  std::string command;
  for (const std::string_view word : summary.command) command += " " + shell_quoted(word);
  throw std::runtime_error(fmt::format(
      "{} has no trace, which a timeline needs. Record one with: quern run --trace --{}",
      summary.path.string(), command));
}

fs::path default_output(const model::Run& run, const Format& format, std::string_view choice) {
  const fs::path path = fs::canonical(run.path);
  const fs::path name = fs::is_directory(path) ? path.filename() : path.stem();
  return fmt::format("{}{}{}{}", name.string(), choice.empty() ? "" : "-", choice, format.suffix);
}

void announce(const fs::path& file, const Format& format) {
  const std::string word = (file.string().front() == '-' ? "./" : "") + shell_quoted(file.string());
  const std::string size = format.shape != exports::Shape::archive
                               ? fmt::format(" ({})", size_text(fs::file_size(file)))
                               : "";
  std::cerr << printable(fmt::format("Wrote {}{}. {}", file.string(), size,
                                     replace_all(format.next_step, "{}", word))) +
                   "\n";
}

// The summary's warnings that bear on whether an export is whole.
void pass_on_warnings(const analysis::Summary& summary, bool uses_trace) {
  for (const analysis::Warning& warning : summary.warnings) {
    const bool is_of_trace = warning.code.find("trace") != std::string::npos;
    if (is_of_trace ? uses_trace
                    : warning.code == "damaged-profile" || warning.code == "unreadable-file" ||
                          warning.code == "no-symbols" || warning.code == "incomplete" ||
                          warning.code == "missing-ranks")
      complain(warning.message);
  }
}

void write(exports::Job job, const Format& format, const fs::path& output, bool quiet) {
  Progress progress;
  std::set<std::string> warned;
  job.progress = [&](std::string_view pass, double fraction) {
    progress.show(fmt::format("Exporting {}", pass), fraction);
  };
  job.warn = [&](const std::string& message) {
    progress.clear();
    if (warned.insert(message).second) complain(message);
  };
  const auto fail = [&](const std::string& reason) {
    Progress::throw_if_interrupted();
    throw std::runtime_error(
        fmt::format("cannot write {}: {}. Name another place with -o.", output.string(), reason));
  };
  try {
    const exports::Destination destination(output, format);
    job.path = destination.path_to_write();
    format.write(job);
    Progress::throw_if_interrupted();
    destination.commit();
    progress.clear();
    if (!quiet && !destination.is_stream()) announce(destination.name(), format);
  } catch (const std::system_error& error) {
    fail(error.code().message());
  } catch (const exports::WriteError& error) {
    fail(error.what());
  }
}

int export_run(const ExportArguments& arguments) try {
  const Format& format = choose_format(arguments);
  const NamedRun named = arguments.run.open();
  const model::Run& run = *named;
  const analysis::Summary summary = analysis::summarise(run, {}, analysis::Detail::nodes);
  const exports::Table& table =
      arguments.table != nullptr ? *arguments.table : exports::tables().front();
  const exports::Metric& metric =
      arguments.metric != nullptr ? *arguments.metric
                                  : *find_named(exports::metrics, summary.samples ? "cpu" : "time");
  const bool needs_trace = format.needs_trace || table.needs_trace;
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
  pass_on_warnings(summary, needs_trace || format.name == "sqlite");

  const std::string_view choice = format.name == "csv"      ? table.name
                                  : format.name == "folded" ? metric.name
                                                            : "";
  write({run, summary, choice, {}, {}, {}}, format,
        arguments.output.value_or(default_output(run, format, choice)), arguments.quiet);
  return 0;
} catch (const Interrupted& interrupted) {
  launch::end_as({0, interrupted.signal});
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
       [&](Text name) { arguments.format = find_named(exports::formats(), name); }},
      {"-o,--output", "FILE",
       "Where it goes, or - for standard output; without it, a file here that is named after the "
       "run",
       [&](Text path) {
         if (path.empty()) throw BadValue("the name of a file");
         arguments.output = path;
       }},
      {"--table", "TABLE",
       fmt::format("For csv, one of {} (default kernels)",
                   replace_all(names_of(exports::tables()), "|", ", ")),
       [&](Text name) { arguments.table = find_named(exports::tables(), name); }},
      {"--metric", names_of(exports::metrics),
       "For folded, what the values are (default time, or cpu if there are samples)",
       [&](Text name) { arguments.metric = find_named(exports::metrics, name); }},
      arguments.run.rank_flag(),
      switch_for(arguments.quiet, "-q,--quiet", "Do not say what was written"),
  };
  return {"export",
          "[RUN] --format FORMAT [-o FILE]",
          "Write a run in another tool's format",
          std::move(flags),
          false,
          [shared](const std::vector<std::string>& /*program*/) { return export_run(*shared); }};
}

}  // namespace quern::cli

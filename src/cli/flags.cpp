// SPDX-License-Identifier: Apache-2.0
#include "cli/flags.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "options/options.hpp"

namespace quern::cli {

Flag RunChoice::path_argument() {
  return {"RUN", "RUN",
          "A run's directory, one profile in it, or a pack; without it, the newest run here",
          [this](const std::string& text) { path = text; }};
}

Flag RunChoice::rank_flag() {
  return {"--rank", "RANKS", "Only these ranks, as in 3 or 0..7,12",
          [this](const std::string& text) {
            for (const std::string& item : items_of(text)) {
              const auto one = options::parse_number(item);
              const auto range = one ? options::Range<std::uint32_t>{one, one}
                                     : options::parse_range(item, options::parse_number);
              if (!range) throw BadValue("ranks such as 3 or 0..7,12");
              ranks.push_back(*range);
            }
          }};
}

Flag RunChoice::job_flag() {
  return {"--job", "N", "Only the Nth parallel job that the command started",
          [this](const std::string& text) { job = whole_number(text, 1); }};
}

model::Run RunChoice::find() const {
  model::Run run = model::open_run(path ? std::filesystem::path(*path) : model::newest_run("."));
  if (!ranks.empty()) run.only_ranks = ranks;
  run.only_job = job;
  return run;
}

Flag include_flag(analysis::Filter& filter) {
  return {"--filter", "TEXT", "Keep only names that contain TEXT, in any case; may be repeated",
          [&filter](const std::string& text) { filter.include.push_back(text); }};
}

Flag exclude_flag(analysis::Filter& filter) {
  return {"--exclude", "TEXT", "Leave out names that contain TEXT; may be repeated",
          [&filter](const std::string& text) { filter.exclude.push_back(text); }};
}

Flag output_flag(session::ExportFile& file) {
  return {"-o,--output", "FILE",
          "Where it goes, or - for standard output; without it, a file here that is named after "
          "the run",
          [&file](const std::string& text) {
            if (text.empty()) throw BadValue("the name of a file");
            file.path = text;
          }};
}

Flag quiet_flag(session::ExportFile& file) {
  return switch_for(file.quiet, "-q,--quiet", "Do not say what was written");
}

Flag html_flag(session::HtmlFile& file, std::string help) {
  return {"--html", "FILE", std::move(help), [&file](const std::string& path) {
            if (path.empty() || (path.size() > 1 && path.front() == '-'))
              throw BadValue("the name of a file");
            file.write_to(path);
          }};
}

Flag switch_for(bool& target, std::string names, std::string help) {
  return {std::move(names), "", std::move(help), [&target](const std::string&) { target = true; }};
}

Flag table_flag(const analysis::Table*& table, const std::string& help) {
  const auto names = [] {
    std::string list;
    for (const analysis::Table& each : analysis::tables())
      list.append(list.empty() ? "" : "|").append(each.name);
    return list;
  };
  const auto take = [&table, names](const std::string& name) {
    table = analysis::find_table(name);
    if (table == nullptr) throw BadValue(names());
  };
  return {"--table", "TABLE", help + "; quern --print-tables lists them", take, names};
}

Flag json_flag(bool& json) { return switch_for(json, "--json", "Everything, as one JSON object"); }

Flag full_names_flag(bool& full_names) {
  return switch_for(full_names, "--full-names", "Show labels whole, as Kokkos gave them");
}

std::uint32_t whole_number(const std::string& text, std::uint32_t least) {
  const auto number = options::parse_number(text);
  if (!number || *number < least) throw BadValue(fmt::format("a whole number from {} up", least));
  return *number;
}

double fraction_from_percent(const std::string& text, int most) {
  char* end = nullptr;
  const double percent = std::strtod(text.c_str(), &end);
  const std::string_view rest = end;
  const bool is_in_range = percent >= 0 && percent <= most;  // NaN is not
  if (rest.size() == text.size() || !(rest.empty() || rest == "%") || !is_in_range)
    throw BadValue(fmt::format("a percentage from 0 to {}", most));
  return percent / 100;
}

std::chrono::nanoseconds duration_from(const std::string& text) {
  const auto time = options::parse_time(text);
  if (!time || time->count() == 0 || *time > std::chrono::hours(1'000'000))
    throw BadValue("a time such as 60s or 5m");
  return *time;
}

std::vector<std::string> items_of(std::string_view list) {
  std::vector<std::string> items;
  for (std::size_t from = 0; from <= list.size();
       from = std::min(list.find(',', from), list.size()) + 1) {
    const std::string_view item = list.substr(from, list.find(',', from) - from);
    items.emplace_back(item.substr(std::min(item.find_first_not_of(' '), item.size())));
  }
  return items;
}

}  // namespace quern::cli

// SPDX-License-Identifier: Apache-2.0
// The flags that several subcommands have, and the readers of flags' values.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/selection.hpp"
#include "analysis/tables/table.hpp"
#include "cli/command.hpp"
#include "session/code_lookup.hpp"
#include "session/export_file.hpp"
#include "session/html_file.hpp"

namespace quern::cli {

/// Which run to read, and which of its ranks.
struct RunChoice {
  std::optional<std::string> path;
  std::vector<options::Range<std::uint32_t>> ranks;
  std::optional<std::uint32_t> job;

  [[nodiscard]] Flag path_argument();
  [[nodiscard]] Flag rank_flag();
  [[nodiscard]] Flag job_flag();
  [[nodiscard]] model::Run find() const;
  [[nodiscard]] model::Run open() const { return session::with_code_lookup(find()); }
};

/// --filter and --exclude.
Flag include_flag(analysis::Filter& filter);
Flag exclude_flag(analysis::Filter& filter);

/// Where a file goes, and whether to say so.
Flag output_flag(session::ExportFile& file);
Flag quiet_flag(session::ExportFile& file);
Flag html_flag(session::HtmlFile& file, std::string help);

/// A switch that sets `target`.
Flag switch_for(bool& target, std::string names, std::string help);

Flag table_flag(const analysis::Table*& table, const std::string& help);
Flag json_flag(bool& json);
Flag full_names_flag(bool& full_names);

/// These three throw BadValue.
std::uint32_t whole_number(const std::string& text, std::uint32_t least);
double fraction_from_percent(const std::string& text, int most = 100);
std::chrono::nanoseconds duration_from(const std::string& text);

/// What is between the commas, without spaces before it.
std::vector<std::string> items_of(std::string_view list);

}  // namespace quern::cli

// SPDX-License-Identifier: Apache-2.0
// What the files that declare tables have in common, and the groups of columns that others use too.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "analysis/causal/causal.hpp"
#include "analysis/tables/source.hpp"
#include "analysis/tables/table.hpp"
#include "analysis/totals/breakdown.hpp"

namespace quern::analysis {

using AddTables = void(std::vector<Table>&);
AddTables add_call_tables, add_device_tables, add_job_tables, add_memory_tables,
    add_prediction_tables, add_run_tables, add_sample_tables, add_trace_tables;

/// A table with a row for each entry that `entries_of(summary)` gives.
template <typename Entry, typename Entries>
Table table_of(const Heading& heading, Entries entries_of,
               void (*describe)(Row&, const Summary&, const Entry&)) {
  Table table = Row::declare(heading, [&](Row& row) { describe(row, Summary(), Entry{}); });
  table.for_each_row = [=, columns = table](const Source& source, const VisitRow& visit) {
    std::size_t count = 0;
    for (const Entry& entry : std::invoke(entries_of, source.summary)) {
      Row row(columns, ++count);
      describe(row, source.summary, entry);
      if (!row.is_left_out()) visit(row);
    }
  };
  return table;
}

/// What an optional or a pointer holds, or else a blank one.
template <typename Holder>
const auto& or_blank(const Holder& holder) {
  static const std::decay_t<decltype(*holder)> blank{};
  return holder ? *holder : blank;
}

inline Value or_null(std::string_view text) { return text.empty() ? Value() : text; }

/// Ids count from 1, and 0 stands for none.
inline std::uint32_t id_of(std::optional<PathIndex> path) {
  return path ? static_cast<std::uint32_t>(*path) + 1 : 0;
}

void describe_command(Row& row, const std::vector<std::string_view>& words);
void describe_source_and_limit(Row& row, const Kernel& kernel);
void describe_timing(Row& row, const Timing& timing);
void describe_efficiency(Row& row, const std::optional<Efficiency>& known);
void describe_sampling(Row& row, const Summary& summary);
void describe_experiments(Row& row, const Summary& summary);
void describe_matching(Row& row, const Summary& summary);
void describe_warning(Row& row, const Summary& summary, const Warning& warning);

/// What a thread spent at a node and in none of its children. All of it adds up.
void describe_own_cost(Row& row, const Summary& summary, const Cost& cost);

}  // namespace quern::analysis

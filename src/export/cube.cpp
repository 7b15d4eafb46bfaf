// SPDX-License-Identifier: Apache-2.0
// Cube 4's .cubex: a tar of anchor.xml, and an index and a table for each metric. A table has a row
// for each node of the tree and a column for each thread. All metrics are exclusive.
#include <algorithm>
#include <cstring>
#include <map>
#include <set>
#include <tuple>

#include "analysis/selection.hpp"
#include "analysis/totals/breakdown.hpp"
#include "export/formats.hpp"
#include "export/output.hpp"
#include "export/own_costs.hpp"
#include "export/tar.hpp"
#include "format/build.hpp"
#include "text/text.hpp"

namespace quern::exports {
namespace {

using namespace analysis;

/// Eight bytes: an integer, or the bits of a double.
using Cell = std::uint64_t;

Cell cell_of(const Column& metric, double value) {
  if (metric.is_whole()) return static_cast<Cell>(value);
  Cell bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  return bits;
}

// Score-P's names, by which Cube's tools know the usual metrics.
std::string_view cube_name_of(const Column& metric) {
  return metric.name == "calls"           ? "visits"
         : metric.name == "self_s"        ? "time"
         : metric.name == "device_self_s" ? "gpu_time"
                                          : metric.name;
}

std::string_view cube_unit_of(const Column& metric) {
  return metric.unit == Unit::count     ? "occ"
         : metric.unit == Unit::seconds ? "sec"
                                        : name_of(metric.unit);
}

std::string xml(std::string_view bytes) {
  std::string text = replace_all(printable(bytes), "&", "&amp;");
  return replace_all(replace_all(text, "<", "&lt;"), ">", "&gt;");
}

/// A process's threads, which are columns from `first_column` on.
struct Group {
  std::vector<std::uint32_t> threads;
  std::size_t first_column = 0;
};

/// Hosts, and their processes in order. A reader numbers columns as the anchor nests them.
using System = std::map<std::string_view, std::vector<const Process*>>;

std::string describe_columns(const std::vector<Column>& metrics) {
  std::string text = "<metrics>\n";
  for (std::size_t id = 0; id < metrics.size(); ++id) {
    const Column& metric = metrics[id];
    text += fmt::format(
        "<metric id=\"{}\" type=\"EXCLUSIVE\"><disp_name>{}</disp_name><uniq_name>{}</uniq_name>"
        "<dtype>{}</dtype><uom>{}</uom><url></url><descr>{}</descr></metric>\n",
        id, xml(title_of(metric)), cube_name_of(metric), metric.is_whole() ? "UINT64" : "DOUBLE",
        cube_unit_of(metric), xml(metric.meaning));
  }
  return text + "</metrics>\n";
}

std::string describe_program(const Summary& summary, const std::vector<TreeRow>& rows) {
  std::string regions;
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, std::size_t> ids;
  const auto region_of = [&](std::string_view name, std::string_view label, std::string_view kind) {
    const auto [entry, is_new] = ids.try_emplace({name, label, kind}, ids.size());
    if (is_new) {
      regions += fmt::format(
          "<region id=\"{}\" mod=\"\" begin=\"-1\" "
          "end=\"-1\"><name>{}</name><mangled_name>{}</mangled_name>"
          "<paradigm>kokkos</paradigm><role>{}</role><url></url><descr></descr></region>\n",
          entry->second, xml(or_unnamed(name)), xml(or_unnamed(label)), kind);
    }
    return entry->second;
  };

  std::string nodes =
      fmt::format("<cnode id=\"0\" calleeId=\"{}\">\n",
                  region_of(program_of(summary), program_of(summary), "artificial"));
  std::size_t open = 1;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const Path& path = summary.at(rows[row].path);
    for (; open > rows[row].depth + 1; --open) nodes += "</cnode>\n";
    nodes += fmt::format("<cnode id=\"{}\" calleeId=\"{}\">\n", row + 1,
                         region_of(path.name, path.label, format::name_of(path.kind)));
    ++open;
  }
  for (; open > 0; --open) nodes += "</cnode>\n";
  return "<program>\n" + regions + nodes + "</program>\n";
}

std::string describe_system(const Summary& summary, const System& system,
                            const std::map<const Process*, Group>& groups) {
  std::string text =
      "<system>\n<systemtreenode Id=\"0\"><name>machine</name><class>machine</class>\n";
  // Readers tell processes apart by their rank. Where ranks cannot do that, places stand in.
  std::set<std::optional<std::int32_t>> ranks{std::nullopt};
  const bool has_ranks =
      std::all_of(summary.processes.begin(), summary.processes.end(),
                  [&](const Process& process) { return ranks.insert(process.rank).second; });
  std::size_t host_id = 0;
  std::size_t group_id = 0;
  for (const auto& [host, processes] : system) {
    text += fmt::format("<systemtreenode Id=\"{}\"><name>{}</name><class>node</class>\n", ++host_id,
                        xml(or_unnamed(host)));
    for (const Process* process : processes) {
      text += fmt::format(
          "<locationgroup Id=\"{}\"><name>{}</name><rank>{}</rank><type>process</type>\n",
          group_id++, xml(process_name(summary, *process)),
          has_ranks ? *process->rank : process - summary.processes.data());
      const Group& group = groups.at(process);
      for (std::size_t thread = 0; thread < group.threads.size(); ++thread) {
        text += fmt::format(
            "<location Id=\"{}\"><name>{}</name><rank>{}</rank><type>thread</type></location>\n",
            group.first_column + thread, thread_name(group.threads[thread]), thread);
      }
      text += "</locationgroup>\n";
    }
    text += "</systemtreenode>\n";
  }
  return text + "</systemtreenode>\n<topologies></topologies>\n</system>\n";
}

/// An archive with holes, which the tables then fill in any order.
class Tar {
 public:
  explicit Tar(Output& output) : output_(output) {}

  /// Writes a member's header and `start`. Returns where its other `more_bytes` go.
  std::uint64_t add(const std::string& name, std::string_view start, std::uint64_t more_bytes = 0) {
    const std::uint64_t bytes = start.size() + more_bytes;
    if (bytes >> 33U != 0) throw WriteError("a table would pass Cube's limit of 8 GiB");
    output_.seek(end_);
    writer_.begin_file(name, bytes);
    writer_.write(start);
    const std::uint64_t rest_at = end_;
    is_hole_ = true;
    writer_.end_file();
    is_hole_ = false;
    return rest_at;
  }

  void finish() {
    output_.seek(end_);
    writer_.close();
  }

 private:
  Output& output_;
  std::uint64_t end_ = 0;
  bool is_hole_ = false;
  TarWriter writer_{TarWriter::Dialect::ustar, [this](std::string_view bytes) {
                      end_ += bytes.size();
                      if (!is_hole_) output_.write(bytes);
                    }};
};

std::string index_of(std::size_t rows) {
  std::string index = "CUBEX.INDEX";
  const auto append = [&](auto number) {
    index.append(reinterpret_cast<const char*>(&number), sizeof number);
  };
  append(std::uint32_t{1});  // shows the byte order
  append(std::uint16_t{0});  // the version
  append(std::uint8_t{1});   // a list of rows follows
  append(static_cast<std::uint32_t>(rows));
  for (std::uint32_t row = 0; row < rows; ++row) append(row);
  return index;
}

/// Processes come one at a time, but the file has all of them in each row. So this gathers the
/// costs of neighbouring columns, some MiB of them, and writes them row by row. Zeros stay holes:
/// where each process has call paths of its own, their number is the square of the processes'.
class MetricTables {
 public:
  MetricTables(Output& output, Tar& tar, const OwnCosts& costs, std::size_t rows,
               std::size_t columns)
      : output_(output), costs_(costs), columns_(columns), cells_(costs.columns().size()) {
    for (std::size_t id = 0; id < cells_.size(); ++id) {
      tar.add(fmt::format("{}.index", id), index_of(rows));
      starts_.push_back(
          tar.add(fmt::format("{}.data", id), "CUBEX.DATA", rows * columns * sizeof(Cell)));
    }
  }

  /// Columns must come in their order.
  void set(std::size_t row, std::size_t column, const Cost& cost) {
    constexpr std::size_t most_costs = 1 << 19;
    if (places_.size() == most_costs) flush();
    places_.push_back({row, column, places_.size()});
    const std::vector<double> values = costs_.values_of(cost);
    for (std::size_t id = 0; id < cells_.size(); ++id)
      cells_[id].push_back(cell_of(costs_.columns()[id], values[id]));
  }

  void flush() {
    std::sort(places_.begin(), places_.end(), [](const Place& a, const Place& b) {
      return std::tie(a.row, a.column) < std::tie(b.row, b.column);
    });
    for (std::size_t id = 0; id < cells_.size(); ++id) {
      write(starts_[id], cells_[id]);
      cells_[id].clear();
    }
    places_.clear();
  }

 private:
  struct Place {
    std::size_t row;
    std::size_t column;
    std::size_t index;  ///< among a metric's gathered cells
  };

  void write(std::uint64_t start, const std::vector<Cell>& cells) {
    // A hole of less than a page saves nothing, and costs two system calls.
    constexpr std::size_t least_hole_cells = 4096 / sizeof(Cell);
    const Place* latest = nullptr;
    for (const Place& place : places_) {
      if (cells[place.index] == 0) continue;
      if (latest == nullptr || latest->row != place.row ||
          place.column - latest->column > least_hole_cells) {
        output_.seek(start + (place.row * columns_ + place.column) * sizeof(Cell));
      } else {
        for (std::size_t gap = latest->column + 1; gap < place.column; ++gap)
          output_.write_binary(Cell{0});
      }
      output_.write_binary(cells[place.index]);
      latest = &place;
    }
  }

  Output& output_;
  const OwnCosts& costs_;
  std::size_t columns_;
  std::vector<std::uint64_t> starts_;
  std::vector<Place> places_;
  std::vector<std::vector<Cell>> cells_;  ///< for each metric, in the order of their coming
};

}  // namespace

void write_cube(const Job& job) {
  const Summary& summary = job.summary;
  std::map<const Process*, Group> groups;
  System system;
  for_each_process(job, [&](const model::Process& process, const Process& entry) {
    system[entry.host].push_back(&entry);
    std::vector<std::uint32_t>& threads = groups[&entry].threads = {0};
    for (const Cost& cost : break_down(process, entry)) {
      if (cost.thread != threads.back()) threads.push_back(cost.thread);
    }
  });
  std::size_t columns = 0;
  std::vector<const Process*> by_column;
  for (const auto& [host, processes] : system) {
    for (const Process* process : processes) {
      by_column.push_back(process);
      groups[process].first_column = columns;
      columns += groups[process].threads.size();
    }
  }

  const std::vector<TreeRow> rows = walk_tree(summary, SortKey::time);
  std::vector<std::size_t> row_of_path(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row)
    row_of_path[static_cast<std::size_t>(rows[row].path)] = row + 1;

  const OwnCosts costs(summary);
  Output output(job.path);
  Tar tar(output);
  tar.add("anchor.xml",
          "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<cube version=\"4.4\">\n"
          "<attr key=\"Creator\" value=\"quern " QUERN_VERSION
          "\"/>\n<attr key=\"CUBE_CT_AGGR\" value=\"SUM\"/>\n"
          "<doc><mirrors></mirrors></doc>\n" +
              describe_columns(costs.columns()) + describe_program(summary, rows) +
              describe_system(summary, system, groups) + "</cube>\n");
  MetricTables tables(output, tar, costs, rows.size() + 1, columns);
  for_each_process(job, by_column, [&](const model::Process& process, const Process& entry) {
    const Group& group = groups[&entry];
    for (const Cost& cost : break_down(process, entry)) {
      const auto thread = std::lower_bound(group.threads.begin(), group.threads.end(), cost.thread);
      if (thread == group.threads.end() || *thread != cost.thread) continue;  // it is still running
      tables.set(cost.path ? row_of_path[static_cast<std::size_t>(*cost.path)] : 0,
                 group.first_column + static_cast<std::size_t>(thread - group.threads.begin()),
                 cost);
    }
  });
  tables.flush();
  tar.finish();
  output.close();
}

}  // namespace quern::exports

// SPDX-License-Identifier: Apache-2.0
// The tables of a trace, which have a row for each event. They are streamed, never held.
#include "analysis/tables/declarations.hpp"

namespace quern::analysis {
namespace {

using namespace column;

constexpr Column process_column = id("process", "An `id` of `processes`");

void describe_event(Row& row, std::int64_t process, const Slice& slice) {
  const Activity& activity = or_blank(slice.activity);
  row.add(process_column, process);
  row.add(text("track", "The thread, GPU stream or row of sections"), or_blank(slice.track).name);
  row.add(text("kind", "As in `tree`, or `free`, `send`, `receive` or `quern`"), activity.category);
  row.add(text("name", "The call's short name"), activity.name);
  row.add(detail("start_ns", Unit::nanoseconds, "Since the run's first process began"),
          slice.begin);
  row.add(detail("duration_ns", Unit::nanoseconds, "Zero for an instant"), slice.end - slice.begin);
  row.add(id("node", "An `id` of `tree`"), slice.path ? id_of(slice.path) : Value());
  row.add(detail("bytes", Unit::bytes, "Copied, allocated, freed or sent"), slice.bytes);
  row.add(id("flow", "The same in a driver call and its work, or in a send and its receive"),
          slice.flow != 0 ? slice.flow : Value());
  row.add_if(slice.message != nullptr, [&] {
    row.add(id("peer", "The rank at the other end of a message"), or_blank(slice.message).peer);
    row.add(id("tag", "The message's tag"), or_blank(slice.message).tag);
  });
  row.add(text("work", "On a GPU, the function or direction behind the name"),
          or_null(activity.work));
  row.add(text("cut", "Why the slice is not the whole of its call"), or_null(cut_text(slice)));
}

void describe_level(Row& row, std::int64_t process, const Level& level) {
  row.add(process_column, process);
  row.add(text("track", "The memory space or the counter"), level.track.name);
  row.add(detail("at_ns", Unit::nanoseconds, "Since the run's first process began"), level.at);
  row.add(detail("value", Unit::number, "The bytes alive from then on, or the counter's value"),
          level.value);
}

/// Makes rows of either a timeline's slices or its levels.
class TimelineRows : public TimelineSink {
 public:
  TimelineRows(const Summary& summary, const Table& table, const VisitRow& visit)
      : summary_(summary), row_(table, 0), visit_(visit), wants_levels_(table.name == "levels") {}

  void add_process(const Process& process, const std::string& /*name*/) override {
    process_ = &process - summary_.processes.data() + 1;
  }
  void add_track(const Track& /*track*/) override {}
  void instant(const Slice& slice) override { end(slice); }
  void end(const Slice& slice) override {
    if (!wants_levels_) add(describe_event, slice);
  }
  void level(const Level& level) override {
    if (wants_levels_) add(describe_level, level);
  }

 private:
  template <typename Describe, typename Entry>
  void add(Describe describe, const Entry& entry) {
    row_.start_again();
    describe(row_, process_, entry);
    visit_(row_);
  }

  const Summary& summary_;
  Row row_;
  const VisitRow& visit_;
  bool wants_levels_;
  std::int64_t process_ = 0;
};

Table trace_table(std::string_view name, std::string_view meaning, void (*declare)(Row&)) {
  Table table = Row::declare({name, meaning, {}, {}, {}, Needs::trace}, declare);
  table.for_each_row = [columns = table](const Source& source, const VisitRow& visit) {
    TimelineRows rows(source.summary, columns, visit);
    if (source.summary.has_trace()) play_timeline(source, rows);
  };
  return table;
}

}  // namespace

void add_trace_tables(std::vector<Table>& tables) {
  tables.push_back(trace_table("events",
                               "Each slice of the trace, track by track in the order of their ends",
                               [](Row& row) { describe_event(row, 0, {}); }));
  tables.push_back(
      trace_table("levels", "Each change of memory or of a counter in the trace", [](Row& row) {
        describe_level(row, 0, {Track{}, Track{}, {}, 0});
      }));
}

}  // namespace quern::analysis

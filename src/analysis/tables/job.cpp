// SPDX-License-Identifier: Apache-2.0
// The tables of a parallel job: its ranks, their messages, and from a trace their waits.
#include <array>

#include "analysis/tables/declarations.hpp"
#include "analysis/waits/waits.hpp"

namespace quern::analysis {
namespace {

using namespace column;

void describe_rank(Row& row, const Summary& /*summary*/, const Rank& rank) {
  row.add(id("rank", "Its number"), rank.number);
  row.add(text("host", "The name of its host"), rank.host);
  row.add(time("span_s", "From the end of `MPI_Init` to the start of `MPI_Finalize`"), rank.span);
  row.add(time("useful_s", "The part of that outside MPI"), rank.useful());
  row.add(time("mpi_s", "The main thread's part of it in MPI"), rank.mpi);
  row.add(cost("sent_messages", Unit::count, "Point-to-point messages that it sent"),
          rank.sent_messages);
  row.add(cost("sent_bytes", Unit::bytes, "Their size"), rank.sent_bytes);
  row.add(cost("received_messages", Unit::count, "Those that it received"), rank.received_messages);
  row.add(cost("received_bytes", Unit::bytes, "Their size"), rank.received_bytes);
  row.add(cost("peak_resident_bytes", Unit::bytes, "Its peak resident memory", Combine::greatest),
          rank.peak_resident_bytes);
  row.nest({"rank_memory",
            "Each rank's peak in each memory space",
            {},
            "peak_bytes",
            Heading::Shape::map},
           rank.peak_bytes, [&](Row& inner, const auto& peak) {
             inner.add(id("rank", "Its number").not_in_json(), rank.number);
             inner.add(text("space", "The memory space's name"), peak.first);
             inner.add(cost("peak_bytes", Unit::bytes, "The most that was alive at once",
                            Combine::greatest),
                       peak.second);
           });
}

void describe_job(Row& row, const Summary& summary, const Job& job) {
  row.add(id("number", "From 1, in the order in which they started"), job.number);
  row.add(flag("main", "Whether `ranks`, `messages` and the figures over ranks are of this one"),
          job.number == summary.job.number);
  describe_command(row, job.command);
  row.add(detail("ranks", Unit::count, "That left a profile"), job.ranks);
  row.add(detail("hosts", Unit::count, "On which they ran"), job.hosts);
  row.add(time("wall_s", "From its first rank's start to its last one's end", Combine::none),
          job.wall);
  row.add(detail("missing_ranks", Unit::list, "That left none"), Value::list_of(job.missing_ranks));
  describe_efficiency(row, job.efficiency);
}

void describe_link(Row& row, const Summary& /*summary*/, const Link& link) {
  row.add(id("from_rank", "The sender").in_json("from"), link.from);
  row.add(id("to_rank", "The receiver").in_json("to"), link.to);
  row.add(cost("messages", Unit::count, "Point-to-point messages"), link.messages);
  row.add(cost("bytes", Unit::bytes, "Their size"), link.bytes);
  row.add(cost("accesses", Unit::count, "One-sided reads and writes"), link.accesses);
  row.add(cost("accessed_bytes", Unit::bytes, "Their size"), link.accessed_bytes);
}

void describe_site(Row& row, const Site& site) {
  row.add(id("rank", "The rank"), site.rank);
  row.add(text("kind", "The kind of the call, or null outside all regions"),
          site.kind ? format::name_of(*site.kind) : Value());
  row.add(text("label", "Its label"), site.label);
  row.add(text("name", "Its short name"), site.name);
  row.add(detail("within", Unit::list, "The names of the calls around it, outermost first"),
          Value::list_of(site.within));
}

constexpr Column waiting_share =
    derived("share", Unit::share, More::worse, "That over the time of the run's threads");

void describe_wait(Row& row, const Summary& summary, const Waits::Wait& wait) {
  constexpr std::array reasons{"late-sender", "late-receiver", "collective"};
  describe_site(row, wait.site);
  row.add(text("reason", "`late-sender`, `late-receiver` or `collective`"),
          reasons[static_cast<std::size_t>(wait.kind)]);
  row.add(time("total_s", "The time that it waited"), wait.time);
  row.add(waiting_share, summary.share_of_run(wait.time));
}

void describe_cause(Row& row, const Summary& summary, const Waits::Cause& cause) {
  describe_site(row, cause.site);
  row.add(time("waiting_s", "The waiting that it caused in all ranks"), cause.waiting);
  // The time of the ranks that waited is not known if they were left out.
  row.add(waiting_share, summary.only_some_ranks ? Value() : summary.share_of_run(cause.waiting));
  row.add(time("delay_s", "The most that one rank waited for it directly", Combine::greatest),
          cause.delay);
}

void describe_step(Row& row, const Summary& summary, const Waits::Step& step) {
  describe_site(row, step.site);
  row.add(flag("on_gpu", "Whether the time is that of its work on a GPU"), step.on_gpu);
  row.add(time("total_s", "Its time on the critical path"), step.time);
  row.add(derived("share", Unit::share, More::worse, "That over the length of the path"),
          share_of(step.time, or_blank(summary.waits).critical_length));
}

void describe_clock(Row& row, const Summary& /*summary*/, const Waits::Clock& clock) {
  row.add(text("host", "The name of the host"), clock.host);
  row.add(
      detail("shift_s", Unit::seconds, "The most that the start of one of its processes was moved"),
      clock.shift);
  row.add(detail("drift", Unit::number, "The correction of its clock's rate"), clock.drift);
}

template <typename Entry>
Table wait_table(std::string_view name, std::string_view meaning, std::vector<Entry> Waits::*list,
                 void (*describe)(Row&, const Summary&, const Entry&)) {
  return table_of(
      {name, meaning, {}, name, {}, Needs::waits},
      [list](const Summary& summary) -> auto& { return or_blank(summary.waits).*list; }, describe);
}

}  // namespace

void describe_efficiency(Row& row, const std::optional<Efficiency>& known) {
  const Efficiency& efficiency = or_blank(known);
  row.add_if(known.has_value(), [&] {
    row.add(derived("load_balance", Unit::share, More::better,
                    "The ranks' mean useful time over the greatest")
                .in_json("efficiency.load_balance"),
            efficiency.load_balance);
    row.add(derived("communication_efficiency", Unit::share, More::better,
                    "The greatest useful time over the longest span")
                .in_json("efficiency.communication"),
            efficiency.communication);
    row.add(derived("parallel_efficiency", Unit::share, More::better, "The product of those two")
                .in_json("efficiency.parallel"),
            efficiency.parallel());
  });
}

void describe_matching(Row& row, const Summary& summary) {
  const MessageCounts& counts = or_blank(summary.waits).messages;
  row.add_if(summary.waits != nullptr, [&] {
    row.add(sum("matched", Unit::count, "Messages with both ends in the trace")
                .in_json("matching.matched"),
            counts.matched);
    row.add(cost("unmatched", Unit::count, "Sends and receives whose other end is missing")
                .in_json("matching.unmatched"),
            counts.unmatched);
    row.add(cost("out_of_order", Unit::count, "Messages that seem to arrive before they were sent")
                .in_json("matching.out_of_order"),
            counts.out_of_order);
  });
}

void add_job_tables(std::vector<Table>& tables) {
  tables.insert(
      tables.end(),
      {
          table_of({"jobs", "Each parallel job that the command started"}, &Summary::jobs,
                   describe_job),
          table_of(
              {"ranks", "Each rank of the main job"},
              [](const Summary& summary) -> auto& { return summary.job.ranks; }, describe_rank),
          table_of(
              {"messages", "What each rank sent to each other"},
              [](const Summary& summary) -> auto& { return summary.job.links; }, describe_link),
          wait_table("waits", "Where each rank waited", &Waits::waits, describe_wait),
          wait_table("wait_causes", "The code that made other ranks wait", &Waits::causes,
                     describe_cause),
          wait_table("critical_path", "The work that set the run's length", &Waits::critical_path,
                     describe_step),
          wait_table("clocks", "How each host's clock was set by the messages", &Waits::clocks,
                     describe_clock),
      });
}

}  // namespace quern::analysis

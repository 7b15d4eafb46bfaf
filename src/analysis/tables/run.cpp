// SPDX-License-Identifier: Apache-2.0
// The tables of the run as a whole: its processes, what the program declared, advice and warnings.
#include <fmt/ranges.h>

#include <array>

#include "analysis/tables/declarations.hpp"
#include "analysis/time_steps.hpp"

namespace quern::analysis {
namespace {

using namespace column;

void describe_split(Row& row, const Split& split) {
  row.add(sum("threads", Unit::count, "Main threads, and others that launched, copied or fenced")
              .in_json("time.threads"),
          split.threads);
  row.add(time("total_s", "Their time, which shares are of. The next six add up to it")
              .in_json("time.total_s"),
          split.whole);
  row.add(time("kernels_s", "In kernels").in_json("time.kernels_s"), split.kernels);
  row.add(time("copies_s", "In deep copies").in_json("time.copies_s"), split.copies);
  row.add(time("fences_s", "In fences").in_json("time.fences_s"), split.fences);
  row.add(time("device_calls_s", "In a GPU's driver, other than for those")
              .in_json("time.device_calls_s"),
          split.device_calls);
  row.add(time("mpi_s", "In MPI").in_json("time.mpi_s"), split.mpi);
  row.add(time("outside_s", "Outside Kokkos").in_json("time.outside_s"), split.outside);
}

void describe_steps(Row& row, const Summary& summary) {
  const TimeSteps& steps = or_blank(summary.steps);
  row.add_if(summary.steps != nullptr, [&] {
    row.add(detail("steps", Unit::count, "How often its kernels repeat, in one process")
                .in_json("steps.count"),
            steps.count);
    row.add(detail("mean_step_s", Unit::seconds, "The mean time of such a step, after the first")
                .in_json("steps.step_s"),
            steps.step);
    row.add(detail("setup_s", Unit::seconds, "That process's time before its first step")
                .in_json("steps.setup_s"),
            steps.setup);
    row.add(
        detail("after_steps_s", Unit::seconds, "Its time after the last").in_json("steps.after_s"),
        steps.after);
  });
}

void describe_run(Row& row, const Summary& summary, const int& /*only*/) {
  describe_command(row, summary.command);
  row.add(flag("complete",
               "False if a process did not finalise, a rank is missing, a file is damaged or a "
               "script was killed"),
          summary.complete);
  row.add(flag("filtered", "Whether an option left out part of the run"),
          summary.is_filtered || summary.only_region || summary.only_some_ranks ||
              summary.only_one_job);
  row.add(time("wall_s", "The wall time of all executions"), summary.wall);
  describe_split(row, summary.split);
  row.add(text("kokkos_version", "As Kokkos declared it").in_json("kokkos.version"),
          summary.kokkos_version);
  row.add(text("backend", "Kokkos' default back end").in_json("kokkos.backend"),
          summary.default_backend);
  row.add(detail("openmp_threads", Unit::count, "Of one process").in_json("kokkos.openmp_threads"),
          summary.openmp_threads);
  row.add(text("processor", "Its model, if the launcher ran on a host of the job"),
          or_null(summary.processor));
  row.add(detail("empty_kernel_s", Unit::seconds,
                 "What was taken off the time of each kernel on a GPU"),
          summary.device.empty_kernel);
  row.add(detail("missing_ranks", Unit::list, "Ranks of the main job that left no profile"),
          Value::list_of(summary.job.missing_ranks));
  describe_efficiency(row, summary.job.efficiency);
  describe_matching(row, summary);
  describe_sampling(row, summary);
  describe_experiments(row, summary);
  row.add(text("commit", "Of the code under test, where that is known"), or_null(summary.commit));
  row.add(detail("committed_unix_s", Unit::seconds, "When that was committed, since 1970"),
          summary.committed_unix_s);
  describe_steps(row, summary);
}

void describe_step_kernel(Row& row, const Summary& /*summary*/, const TimeSteps::Part& part) {
  row.add(text("name", "The kernel's name").titled("kernel"), part.name);
  row.add(text("label", "Its label"), part.label);
  row.add(detail("calls", Unit::number, "Its calls in one step, on average"), part.calls);
  row.add(detail("total_s", Unit::seconds, "Their time on the host"), part.time);
}

void describe_execution(Row& row, const Summary& /*summary*/, const Execution& execution) {
  row.add(id("number", "From 1"), execution.number);
  row.add(time("wall_s", "Its wall time", Combine::none), execution.wall);
  row.add(id("exit_status", "If the command exited"), execution.exit_status);
  row.add(id("signal", "If a signal ended it"), execution.signal);
}

void describe_process(Row& row, const Summary& /*summary*/, const Process& process) {
  Value::List open;
  for (const Process::Open& call : process.open) open.emplace_back(std::string(call.label));
  row.add(id("id", "The row's number"), row.number());
  row.add(id("execution", "A `number` of `executions`"), process.execution);
  row.add(id("rank", "Its rank, or 0 outside a job"), process.rank.value_or(0));
  row.add(text("host", "The name of its host"), process.host);
  row.add(id("pid", "Its process id there"), process.pid);
  row.add(time("wall_s", "For how long it was recorded", Combine::none), process.duration);
  row.add(flag("complete", "Whether it finalised"), process.complete);
  row.add(cost("peak_resident_bytes", Unit::bytes, "Its peak resident memory, Views or not",
               Combine::none),
          process.peak_resident_bytes);
  describe_command(row, process.command);
  row.add(detail("open", Unit::list, "The calls that it was in at its end, outermost first"),
          std::move(open));
  row.add(id("forked_from", "The pid of the recorded process that forked it"), process.forked_from);
  row.add(detail("started_unix_s", Unit::seconds, "Its start, since 1970"),
          Seconds(process.started_unix));
  row.add(flag("traced", "Whether it has a trace"), process.traced);
  row.add(text("storage", "`mapped` or `snapshot`"), process.snapshot ? "snapshot" : "mapped");
  row.add(text("clock", "`cycle-counter` or `monotonic`"),
          process.counts_cycles ? "cycle-counter" : "monotonic");
  row.add(id("job", "A `number` of `jobs`, if it is a rank"),
          process.job_number != 0 ? Value(process.job_number) : Value());
  row.add(detail("clock_step_s", Unit::seconds, "The time of which its durations are multiples"),
          process.clock_step);
}

void describe_mark(Row& row, const Summary& /*summary*/, const Mark& mark) {
  row.add(text("label", "The event's label").titled("mark"), mark.label);
  row.add(sum("calls", Unit::count, "How often it was marked").titled("count"), mark.calls);
}

void describe_counter(Row& row, const Summary& /*summary*/, const UserCounter& counter) {
  row.add(text("label", "The counter's name").titled("counter"), counter.label);
  row.add(sum("count", Unit::count, "The values that were set").titled("values"), counter.count);
  row.add(detail("last", Unit::number, "The last of them"), counter.last);
  row.add({"min", Unit::number, Combine::least, More::neutral, "The least"}, counter.min);
  row.add({"mean", Unit::number, Combine::pooled, More::neutral, "Their mean"},
          counter.sum / static_cast<double>(std::max<std::uint64_t>(counter.count, 1)));
  row.add({"max", Unit::number, Combine::greatest, More::neutral, "The greatest"}, counter.max);
}

void describe_metadata(Row& row, const Summary& /*summary*/,
                       const std::pair<const std::string_view, std::string_view>& entry) {
  row.add(text("key", "As it was declared"), entry.first);
  row.add(text("value", "With any credential masked"), entry.second);
}

void describe_advice(Row& row, const Summary& /*summary*/, const Advice& advice) {
  row.add(text("code", "The rule's name"), advice.code);
  row.add(text("subject", "The label that it is about"), advice.subject);
  row.add(id("node", "An `id` of `tree`, or 0").in_json("id"), id_of(advice.path));
  row.add(text("place", "That node's path, in words"), advice.place);
  row.add(time("saves_s", "The estimated gain, as a part of `total_s` of `runs`"), advice.saves);
  row.add(cost("saves_bytes", Unit::bytes, "The estimated gain in one process", Combine::none),
          advice.saves_bytes);
  row.add(text("evidence", "What was found"), advice.evidence + ".");
  row.add(text("change", "What to do"), advice.change);
  row.add(text("message", "All of that, as the first screen has it"), advice.message());
}

}  // namespace

void describe_command(Row& row, const std::vector<std::string_view>& words) {
  row.add(text("command", "The command's words, with spaces between").not_in_json(),
          fmt::format("{}", fmt::join(words, " ")));
  row.add(detail("arguments", Unit::list, "The same words, one by one").in_json("command"),
          Value::list_of(words));
}

void describe_warning(Row& row, const Summary& /*summary*/, const Warning& warning) {
  row.add(text("code", "The warning's name"), warning.code);
  row.add(sum("count", Unit::count, "Its cases"), warning.count);
  row.add(text("message", "What happened, and what to do"), warning.whole_message());
}

void add_run_tables(std::vector<Table>& tables) {
  tables.insert(
      tables.end(),
      {
          table_of(
              {"runs",
               "The run as a whole, in one row",
               {},
               "runs",
               Heading::Shape::members,
               Needs::waits_if_traced},
              [](const Summary& /*summary*/) { return std::array{0}; }, describe_run),
          table_of({"executions", "Each time that the command was run"}, &Summary::executions,
                   describe_execution),
          table_of({"processes", "Each process that was recorded"}, &Summary::processes,
                   describe_process),
          table_of({"marks", "Events that the program marked"}, &Summary::marks, describe_mark),
          table_of(
              {"counters", "The program's own counters; the processor's are columns of `kernels`"},
              &Summary::counters, describe_counter),
          table_of({"metadata",
                    "What Kokkos and the program declared",
                    {},
                    "metadata",
                    Heading::Shape::map},
                   &Summary::metadata, describe_metadata),
          table_of({"advice", "What to change, the best first"}, &Summary::advice, describe_advice),
          table_of({"warnings",
                    "What may make the figures wrong or partial",
                    {},
                    "warnings",
                    {},
                    Needs::waits_if_traced},
                   &Summary::warnings, describe_warning),
      });
  tables.push_back(table_of(
      {"step_kernels", "The kernels of one step, in their order"},
      [](const Summary& summary) -> const auto& { return or_blank(summary.steps).parts; },
      describe_step_kernel));
}

}  // namespace quern::analysis

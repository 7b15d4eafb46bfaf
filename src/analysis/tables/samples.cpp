// SPDX-License-Identifier: Apache-2.0
// The tables of sampled call stacks.
#include <array>

#include "analysis/samples/hot_spots.hpp"
#include "analysis/tables/declarations.hpp"

namespace quern::analysis {
namespace {

using namespace column;

constexpr Column samples_column = sum("samples", Unit::count, "Samples taken");
constexpr Column cpu_column = time("cpu_s", "The CPU time that they stand for");

void describe_code(Row& row, const Code& code) {
  row.add(text("function", "The function's short name"), code.function);
  row.add(text("file", "Its source file"), or_null(code.file));
  row.add(id("line", "The line there"), code.line != 0 ? code.line : Value());
  row.add(text("module", "Its executable or library"), or_null(code.module));
}

void describe_frame(Row& row, const Summary& /*summary*/, const Code& code) {
  row.add(id("id", "The row's number, from 0").not_in_json(), row.number() - 1);
  describe_code(row, code);
}

void describe_stack(Row& row, const Summary& /*summary*/, const SampledStack& stack) {
  constexpr std::array threads{"calling", "worker", "other"};
  row.add(id("node", "The call that it is under: an `id` of `tree`, or 0").in_json("id"),
          id_of(stack.path));
  row.add(text("thread", "`calling`, `worker` or `other`"),
          threads[static_cast<std::size_t>(stack.thread)]);
  row.add(detail("frames", Unit::list, "Each an `id` of `frames`, outermost first"),
          Value::list_of(stack.frames));
  row.add(samples_column, stack.count);
  row.add(cpu_column, stack.cpu);
}

void describe_sample_site(Row& row, const Summary& /*summary*/, const SampleSite& site) {
  const std::string_view kind = site.call != nullptr ? format::name_of(site.call->kind)
                                : site.type == SampleSite::Type::idle_workers ? "idle-workers"
                                                                              : "outside-kokkos";
  row.add(id("id", "The row's number").not_in_json(), row.number());
  row.add(text("kind", "A call's kind, `outside-kokkos` or `idle-workers`"), kind);
  row.add(text("label", "The call's label"), site.call != nullptr ? site.call->label : Value());
  row.add(samples_column, site.count);
  row.add(cpu_column, site.cpu);
  const auto describe_spot = [&](Row& inner, const HotSpot& spot) {
    inner.add(id("hot_spot", "An `id` of `hot_spots`").not_in_json(), row.number());
    describe_code(inner, spot.code);
    inner.add(samples_column, spot.count);
    inner.add(cpu_column, spot.cpu);
    inner.add(text("callee", "The library's function that took most of that"),
              or_null(spot.callee));
  };
  row.nest({"hot_functions",
            "The samples of each hot spot, by the program's innermost function",
            {},
            "functions"},
           site.functions, describe_spot);
  row.nest({"hot_lines", "The same by line", {}, "lines"}, site.lines, describe_spot);
}

}  // namespace

void describe_sampling(Row& row, const Summary& summary) {
  const Samples& samples = or_blank(summary.samples);
  row.add_if(summary.samples != nullptr, [&] {
    row.add(detail("sampling_hz", Unit::count, "Samples in a second of CPU time")
                .in_json("sampling.hz"),
            samples.hz);
    row.add(samples_column.in_json("sampling.samples"), samples.count);
    row.add(cpu_column.in_json("sampling.cpu_s"), samples.cpu);
    row.add(cost("partial_samples", Unit::count, "Samples that lack their outermost frames")
                .in_json("sampling.partial"),
            samples.partial_count);
    row.add(sum("before_sampling_s", Unit::seconds, "The time before sampling began")
                .in_json("sampling.before_start_s"),
            samples.before_start);
  });
}

void add_sample_tables(std::vector<Table>& tables) {
  tables.insert(
      tables.end(),
      {
          table_of(
              {"hot_spots", "The calls in which samples fell, and the time outside them"},
              [](const Summary& summary) {
                return summary.samples ? find_hot_spots(summary) : std::vector<SampleSite>();
              },
              describe_sample_site),
          table_of(
              {"frames", "The lines and functions that stacks are made of"},
              [](const Summary& summary) -> auto& { return or_blank(summary.samples).code; },
              describe_frame),
          table_of(
              {"stacks", "Each distinct stack that was sampled"},
              [](const Summary& summary) -> auto& { return or_blank(summary.samples).stacks; },
              describe_stack),
      });
}

}  // namespace quern::analysis

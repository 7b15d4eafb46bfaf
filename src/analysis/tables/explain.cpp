// SPDX-License-Identifier: Apache-2.0
// The columns and tables that say where a kernel is launched, and why it takes as long as it does.
#include "analysis/explain/explanation.hpp"
#include "analysis/tables/declarations.hpp"
#include "text/units.hpp"

namespace quern::analysis {
namespace {

using namespace column;

constexpr Column kernel_id_column = id("kernel", "An `id` of `kernels`");
constexpr Column kernel_name_column = text("name", "That kernel's name");
constexpr Column file_column = text("file", "The source file, if there is debug information");
constexpr Column line_column = id("line", "The line in it");

constexpr Column work_share(std::string_view name, std::string_view json,
                            std::string_view meaning) {
  return detail(name, Unit::share, meaning).in_json(json);
}

Value line_of(const Code& code) { return code.line != 0 ? Value(code.line) : Value(); }

Value rounded_down(double bytes) { return bytes > 0 ? Value(as_count(bytes)) : Value(); }

void describe_source(Row& row, const Kernel& kernel) {
  const Code code = kernel.sites.empty() ? Code{} : kernel.sites.front().code;
  row.add_if(!kernel.sites.empty(), [&] {
    row.add(text("source_file", "The file of its costliest launch, if there is debug information")
                .in_json("source.file"),
            or_null(code.file));
    row.add(id("source_line", "The line in it").in_json("source.line"), line_of(code));
    row.add(text("source_function", "The function that launches it").in_json("source.function"),
            code.function);
  });
}

void describe_verdict(Row& row, const KernelVerdict& verdict) {
  row.add(text("limited_by", "What limits it: see [the verdicts](explain.md#the-verdicts)")
              .in_json("explain.limit"),
          name_of(verdict.limit));
  row.add(text("reason", "The evidence for that, in words").in_json("explain.reason"),
          verdict.reason);
  row.add(text("change", "What to change").in_json("explain.change"), verdict.change);
  row.add(work_share("most_gain", "explain.most_gain",
                     "The most of its time that the change could gain"),
          verdict.most_gain);
}

void describe_evidence(Row& row, const KernelEvidence& evidence) {
  row.add(id("explained_rank", "The rank in which it took longest, and which the evidence is of")
              .in_json("explain.rank"),
          evidence.rank);
  row.add(
      detail("explained_samples", Unit::count, "The samples of threads at work that were decoded")
          .in_json("explain.samples"),
      std::uint64_t{evidence.samples});
  row.add(work_share("waiting_share", "explain.waiting_share",
                     "Of its threads' time, the part that they wait for each other"),
          evidence.waiting);
  row.add(detail("threads_without_work", Unit::count, "Threads that it leaves idle")
              .in_json("explain.threads_without_work"),
          evidence.threads_without_work);
  row.add(work_share("divides_share", "explain.divides_share",
                     "Of its work, the part in divides and square roots"),
          evidence.share(Cause::divides));
  row.add(work_share("library_math_share", "explain.library_math_share",
                     "The part in the mathematics library"),
          evidence.share(Cause::library_math));
  row.add(work_share("atomics_share", "explain.atomics_share", "The part in atomics"),
          evidence.share(Cause::atomics));
  row.add(work_share("vectorised_share", "explain.vectorised_share",
                     "The part in loops that are vectorised"),
          evidence.vectorised);
  row.add(
      detail("touched_bytes", Unit::bytes, "The memory of Views that each call was seen to sweep")
          .in_json("explain.touched_bytes"),
      rounded_down(evidence.footprint.bytes));
  row.add(detail("most_touched_bytes", Unit::bytes,
                 "The same with the Views of which a call may touch only a part")
              .in_json("explain.most_touched_bytes"),
          rounded_down(evidence.footprint.most_bytes));
  row.add(detail("bytes_per_s", Unit::number, "`touched_bytes` over the time of a call")
              .in_json("explain.bytes_per_s"),
          evidence.footprint.bytes > 0 ? Value(evidence.bytes_per_s()) : Value());
  row.add(detail("machine_bytes_per_s", Unit::number,
                 "What the host reached with a working set of that size")
              .in_json("explain.machine_bytes_per_s"),
          evidence.bandwidth);
}

void describe_gpu_evidence(Row& row, const GpuEvidence& gpu) {
  const auto add_amount = [&](std::string_view name, std::string_view json, Unit unit,
                              std::string_view meaning, std::optional<double> amount) {
    row.add(detail(name, unit, meaning).in_json(json), amount ? Value(as_count(*amount)) : Value());
  };
  row.add(detail("gpu_launch_s", Unit::seconds,
                 "On a GPU, the time of the one launch that the next figures are of")
              .in_json("explain.gpu.launch_s"),
          gpu.duration);
  add_amount("gpu_memory_bytes", "explain.gpu.memory_bytes", Unit::bytes,
             "Read and written in the card's memory", gpu.memory_bytes);
  add_amount("gpu_l2_bytes", "explain.gpu.l2_bytes", Unit::bytes, "Served by its L2 cache",
             gpu.l2_bytes);
  add_amount("gpu_double_operations", "explain.gpu.double_operations", Unit::count,
             "Instructions in double precision, of single threads; a multiply-add counts once",
             gpu.double_operations);
  add_amount("gpu_float_operations", "explain.gpu.float_operations", Unit::count,
             "The same in single precision, with multiplications of integers",
             gpu.float_operations);
  row.add(work_share("gpu_memory_load", "explain.gpu.memory_load",
                     "Its rate at the memory, over the card's limit"),
          gpu.memory_load());
  row.add(work_share("gpu_l2_load", "explain.gpu.l2_load", "The same at L2"), gpu.l2_load());
  row.add(work_share("gpu_double_load", "explain.gpu.double_load",
                     "The same for instructions in double precision"),
          gpu.double_load);
  row.add(work_share("gpu_issue_load", "explain.gpu.issue_load", "The same for all instructions"),
          gpu.issue_load);
  row.add(work_share("gpu_atomic_load", "explain.gpu.atomic_load",
                     "The same for atomics, in the busiest part of L2"),
          gpu.atomic_load);
  row.add(
      work_share(
          "gpu_sector_use", "explain.gpu.sector_use",
          "The part of each sector of global memory that it uses, if each thread wants 8 bytes"),
      gpu.sector_use);
  row.add(work_share("gpu_local_share", "explain.gpu.local_share",
                     "The part of its memory instructions that load local memory, such as spills"),
          gpu.local_share);
  row.add(work_share("gpu_occupancy", "explain.gpu.occupancy",
                     "The warps on a busy processor, over the most that it can hold"),
          gpu.occupancy);
  row.add(work_share("gpu_most_occupancy", "explain.gpu.most_occupancy",
                     "The most that its launch allows"),
          gpu.most_occupancy.share);
  row.add(text("gpu_occupancy_bound",
               "What sets that: `registers`, `shared memory`, `block size` or `nothing`")
              .in_json("explain.gpu.occupancy_bound"),
          name_of(gpu.most_occupancy.bound));
}

}  // namespace

void describe_source_and_limit(Row& row, const Kernel& kernel) {
  describe_source(row, kernel);
  const Explanation& explanation = or_blank(kernel.explanation);
  row.add_if(kernel.explanation != nullptr, [&] {
    describe_verdict(row, explanation.verdict);
    row.add_if(!explanation.gpu, [&] { describe_evidence(row, explanation.evidence); });
    row.add_if(explanation.gpu.has_value(),
               [&] { describe_gpu_evidence(row, or_blank(explanation.gpu)); });
  });

  const auto begin = [&](Row& inner) {
    inner.add(kernel_id_column.not_in_json(), row.number());
    inner.add(kernel_name_column.not_in_json(), kernel.name);
  };
  row.nest({"kernel_sources", "Each place from which a kernel is launched", {}, "sources"},
           kernel.sites, [&](Row& inner, const LaunchSite& site) {
             begin(inner);
             inner.add(file_column, or_null(site.code.file));
             inner.add(line_column, line_of(site.code));
             inner.add(text("function", "The function that holds it"), site.code.function);
             inner.add(
                 sum("calls", Unit::count, "Its calls; an estimate where places share a call path"),
                 rounded_down(site.calls + 0.5));
             inner.add(time("total_s", "Their time on the host, likewise"), site.total);
           });
  row.nest({"kernel_views",
            "With `--explain`, the Views that each kernel was seen to access",
            {},
            "explain.views"},
           explanation.evidence.views, [&](Row& inner, const ViewUse& view) {
             begin(inner);
             inner.add(text("label", "The View's label"), view.label);
             inner.add(
                 detail("share", Unit::share, "The part of the kernel's work that waits for it"),
                 view.share);
             inner.add(text("pattern", "`contiguous`, `strided`, `gather` or `unknown`"),
                       name_of(view.pattern));
             inner.add(detail("stride_bytes", Unit::bytes, "If it is strided, by how much"),
                       view.stride_bytes != 0 ? Value(view.stride_bytes) : Value());
             inner.add(file_column, or_null(view.place.file));
             inner.add(line_column, line_of(view.place));
           });
  row.nest({"kernel_lines", "With `--explain`, each kernel's hot lines", {}, "explain.lines"},
           explanation.evidence.lines, [&](Row& inner, const SourceLine& line) {
             if (inner.leave_out_if(line.share == 0 || line.code.line == 0)) return;
             begin(inner);
             inner.add(file_column, line.code.file);
             inner.add(line_column, line.code.line);
             inner.add(detail("share", Unit::share, "Its part of the kernel's work"), line.share);
             inner.add(text("cause", "What most of that goes to"), name_of(line.cause));
             inner.add(text("view", "The View that it waits for, if any"), line.view);
             inner.add(text("text", "The line itself, if its file was as it had been built"),
                       line.text);
           });
}

}  // namespace quern::analysis

// SPDX-License-Identifier: Apache-2.0
// The terminal views of a summary, and what they have in common.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/explain/explanation.hpp"
#include "analysis/selection.hpp"
#include "analysis/summary.hpp"
#include "analysis/tables/source.hpp"
#include "analysis/tables/table.hpp"
#include "report/phrases.hpp"
#include "report/printer.hpp"

namespace quern::report {

using analysis::Summary;

struct ViewOptions {
  analysis::SortKey sort = analysis::SortKey::time;
  std::optional<std::size_t> top;    ///< rows in each list, or zero for all; else the view decides
  std::optional<std::size_t> depth;  ///< of the tree
  bool full_names = false;           ///< labels as Kokkos gave them
};

struct View {
  std::string_view flag;
  std::string_view help;
  void (*draw)(Printer&, const Summary&, const ViewOptions&);
  bool (*applies)(const Summary&) = nullptr;  ///< for --all; always if null
  bool needs_waits = false;
};

void draw_advice(Printer& out, const Summary& summary, const ViewOptions& options);
void draw_tree(Printer& out, const Summary& summary, const ViewOptions& options);
void draw_kernels(Printer& out, const Summary& summary, const ViewOptions& options);
void draw_explain(Printer& out, const Summary& summary, const ViewOptions& options);
void draw_steps(Printer& out, const Summary& summary, const ViewOptions& options);
void draw_memory(Printer& out, const Summary& summary, const ViewOptions& options);
void draw_copies(Printer& out, const Summary& summary, const ViewOptions& options);
void draw_fences(Printer& out, const Summary& summary, const ViewOptions& options);
void draw_gpu(Printer& out, const Summary& summary, const ViewOptions& options);
void draw_mpi(Printer& out, const Summary& summary, const ViewOptions& options);
void draw_ranks(Printer& out, const Summary& summary, const ViewOptions& options);
void draw_waits(Printer& out, const Summary& summary, const ViewOptions& options);
void draw_critical_path(Printer& out, const Summary& summary, const ViewOptions& options);
void draw_samples(Printer& out, const Summary& summary, const ViewOptions& options);
void draw_counters(Printer& out, const Summary& summary, const ViewOptions& options);
void draw_causal(Printer& out, const Summary& summary, const ViewOptions& options);
void draw_what_if(Printer& out, const Summary& summary, const ViewOptions& options);
void draw_events(Printer& out, const Summary& summary, const ViewOptions& options);
void draw_info(Printer& out, const Summary& summary, const ViewOptions& options);

/// Nothing unless there are several.
void draw_jobs(Printer& out, const Summary& summary, const ViewOptions& options);

inline bool has_mpi(const Summary& summary) { return !summary.job.calls.empty(); }
inline bool has_ranks(const Summary& summary) { return summary.job.ranks.size() > 1; }
inline bool has_traced_mpi(const Summary& summary) {
  return summary.has_trace() && has_mpi(summary);
}
inline bool has_trace(const Summary& summary) { return summary.has_trace(); }

inline bool has_samples(const Summary& summary) { return summary.samples != nullptr; }
inline bool is_explained(const Summary& summary) { return summary.is_explained; }
inline bool has_steps(const Summary& summary) { return summary.steps != nullptr; }
inline bool has_counts(const Summary& summary) { return summary.has_counts; }
inline bool has_experiments(const Summary& summary) { return summary.causal != nullptr; }

inline constexpr std::array views{
    View{"--advice", "All that could be changed, with its place and its gain", draw_advice},
    View{"--tree", "Regions and what ran inside them", draw_tree},
    View{"--kernels", "Each kernel's first call, median, tail and place in the source",
         draw_kernels},
    View{"--explain", "Why each costly kernel is slow: its limit, its Views and its hot lines",
         draw_explain, is_explained},
    View{"--steps", "The sequence of kernels that repeats, and the time of one step", draw_steps,
         has_steps},
    View{"--memory", "Each space's peak, its Views, and Views never freed", draw_memory},
    View{"--copies", "Deep copies with their bandwidth, and DualView syncs", draw_copies},
    View{"--fences", "Time spent waiting in fences", draw_fences},
    View{"--gpu", "How busy each GPU was and why not; its streams, kernels and transfers",
         draw_gpu},
    View{"--mpi", "MPI calls, and who sent how much to whom", draw_mpi, has_mpi},
    View{"--ranks", "Each rank's time and memory, efficiency, and imbalance", draw_ranks,
         has_ranks},
    View{"--waits", "From a trace: where ranks waited, and the code that caused it", draw_waits,
         has_traced_mpi, true},
    View{"--critical-path", "From a trace: the work that set the run's length", draw_critical_path,
         has_trace, true},
    View{"--samples", "What the time outside Kokkos is made of, and each kernel's hot lines",
         draw_samples, has_samples},
    View{"--counters", "The processor's and the system's counts for each kernel", draw_counters,
         has_counts},
    View{"--causal", "From quern causal: what each speed-up would pay", draw_causal,
         has_experiments},
    View{"--events", "Sections, marks, progress points and counters", draw_events},
    View{"--info", "Executions, processes and Kokkos' configuration", draw_info},
};

/// Its flag takes a value, so it is not among the others.
inline constexpr View what_if_view{"--what-if",
                                   "From a trace: what it would pay to make a kernel, region, copy "
                                   "or MPI call so much faster; may be repeated",
                                   draw_what_if};

/// The run in one screen. `just_recorded` makes its last line say where the run is.
void draw_first_screen(Printer& out, const Summary& summary, const ViewOptions& options,
                       bool just_recorded);

/// The chosen views and table, between the run's title and its warnings.
void draw_views(Printer& out, const analysis::Source& source, const ViewOptions& options,
                const std::vector<const View*>& chosen, const analysis::Table* table = nullptr);

/// Every figure of a table's first rows.
void draw_table(Printer& out, const analysis::Source& source, const analysis::Table& table,
                const ViewOptions& options);

/// For docs/reference/tables.md.
std::string tables_as_markdown();

// What one view, or the web page, borrows from another.

void draw_title(Printer& out, const Summary& summary);
void draw_warnings(Printer& out, const Summary& summary);
void draw_best_advice(Printer& out, const Summary& summary);
void draw_best_verdicts(Printer& out, const Summary& summary);
void draw_efficiency(Printer& out, const Summary& summary);
void draw_resident_memory(Printer& out, const Summary& summary);

/// What the experiments of `quern causal` found, in sentences.
void draw_answers(Printer& out, const Summary& summary, const ViewOptions& options);

/// Draws the first rows of a table, as many as `options.top` or else `usual_rows`, and says how
/// many it left out.
void draw_top(Printer& out, Table table, const ViewOptions& options, std::size_t usual_rows = 30);
void draw_rows_left_out(Printer& out, std::size_t rows, std::size_t most);

/// Some columns of one of the summary's tables, the last of which holds names. One with no values
/// is left out.
void draw_columns(Printer& out, const Summary& summary, std::string_view table_name,
                  const std::vector<std::string_view>& names, const ViewOptions& options);

/// As in "4 GPUs" or "NVIDIA H100, shared by 8 processes". The run must have one.
std::string cards_text(const Summary& summary);

/// As in "100 of 2.31 ms each, after 450 ms of set-up". Nothing if no steps were found.
std::string steps_text(const Summary& summary);

/// The costliest first. The next two are for one of those.
std::vector<const analysis::Kernel*> explained_kernels(const Summary& summary);
std::string kernel_text(const Summary& summary, const analysis::Kernel& kernel);
std::string gain_text(const Summary& summary, const analysis::Kernel& kernel);

/// As in "strided by 8 KiB".
std::string access_text(const analysis::ViewUse& view);

/// A title and a text for each kind of evidence. The text is empty where there is none.
std::vector<std::pair<std::string_view, std::string>> findings_of(
    const analysis::Explanation& explanation);
std::vector<std::pair<std::string_view, std::string>> findings_of(const analysis::GpuEvidence& gpu);

/// Whether a kernel or copy of Kokkos' launched it.
bool is_owned(const analysis::DeviceWork& work);
std::string owner_text(const analysis::DeviceWork& work, const ViewOptions& options);

/// The functions that the calling threads were sampled in outside Kokkos, with their time.
std::vector<std::pair<std::string_view, analysis::Seconds>> functions_outside(
    const Summary& summary);

/// Where the host was while a GPU was idle, longest first.
std::vector<std::pair<std::string, analysis::Seconds>> idle_causes(const Summary& summary,
                                                                   bool in_detail);

/// Whether the share leaves out time that the total holds, enough to show.
inline bool is_nested(const analysis::Timing& timing) {
  return timing.charged < timing.total * 0.98;
}

/// The short name, or with --full-names the label.
std::string shown_name(std::string_view label, std::string_view name, const ViewOptions& options);

}  // namespace quern::report

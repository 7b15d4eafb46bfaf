// SPDX-License-Identifier: Apache-2.0
// The first screen: where the time and the memory went, what is wrong, and what to try next.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analysis/stable_order.hpp"
#include "report/views.hpp"
#include "text/text.hpp"
#include "text/units.hpp"

namespace quern::report {
namespace {

using analysis::Kind;
using analysis::Seconds;

constexpr std::size_t first_screen_rows = 10;
constexpr std::size_t bar_columns = 12;
constexpr std::size_t longest_name_in_a_line = 32;
constexpr double least_share_to_list = 0.005;

void draw_split(Printer& out, const Summary& summary) {
  const analysis::Split& split = summary.split;
  const auto share = [&](Seconds time) { return share_text(summary.share_of_run(time)); };
  const analysis::DeviceSummary& device = summary.device;
  const std::string mpi = has_mpi(summary) ? fmt::format("MPI {}   ", share(split.mpi)) : "";
  if (has_mpi(summary) && summary.kokkos_version.empty() && summary.kernels.empty() &&
      summary.copies.empty()) {
    out.paragraph(fmt::format("{}outside MPI {}", mpi, share(split.outside)));
  } else if (device.gpus.empty()) {
    out.paragraph(fmt::format("kernels {}   copies {}   fences {}   {}outside Kokkos {}",
                              share(split.kernels), share(split.copies), share(split.fences), mpi,
                              share(split.outside + split.device_calls)));
  } else {
    out.paragraph(fmt::format("GPU:  busy {} of wall time ({})",
                              share_text(summary.share_of_gpus(device.busy)), cards_text(summary)));
    out.paragraph(
        fmt::format("Host: kernels {}   copies {}   fences {}   other {} {}   {}outside Kokkos {}",
                    share(split.kernels), share(split.copies), share(split.fences),
                    device.runtime_name(), share(split.device_calls), mpi, share(split.outside)));
  }
  if (summary.jobs.size() < 2) draw_efficiency(out, summary);
  if (split.threads > summary.executions.size()) {
    out.paragraph(fmt::format("Shares are of {}, summed over {}.", time_text(split.whole),
                              split.threads == summary.job.ranks.size()
                                  ? count_text(split.threads, "rank")
                                  : count_text(split.threads, "thread") + " that called Kokkos"),
                  Ink::faint);
  } else if (split.whole < 0.9 * summary.wall &&
             summary.wall - split.whole > std::chrono::milliseconds(10) && !summary.only_region) {
    out.paragraph(fmt::format("Shares are of the {} in which a recorded program was seen to run.",
                              time_text(split.whole)),
                  Ink::faint);
  }
  out.gap();
}

// A row of the main table: the host's time, or a GPU's if one was traced.
struct Cost {
  std::string name;
  bool is_kernel;
  const analysis::Timing* timing;
  std::optional<analysis::DeviceTime> device;

  [[nodiscard]] Seconds charged() const { return device ? device->charged : timing->charged; }
};

// The lambdas of one function are best told apart by their lines.
std::string name_with_line(const analysis::Kernel& kernel, const ViewOptions& options) {
  const std::string name = shown_name(kernel.label, kernel.name, options);
  const std::string line =
      kernel.is_lambda && !kernel.sites.empty() ? place_of(kernel.sites.front().code) : "";
  return line.empty() || line == name ? name : fmt::format("{} ({})", name, line);
}

// Every kernel, and the copies, fences and MPI calls whose share is worth a row.
std::vector<Cost> host_costs(const Summary& summary, const ViewOptions& options) {
  std::vector<Cost> costs;
  const auto add = [&](std::string name, const analysis::Timing& timing, bool is_kernel) {
    const bool counts = is_kernel ? timing.charged > Seconds{}
                                  : summary.share_of_run(timing.charged) >= least_share_to_list;
    if (timing.unfinished > 0) name += " (unfinished)";
    if (is_nested(timing)) name += " (its time in no other row)";
    if (counts) costs.push_back({std::move(name), is_kernel, &timing, std::nullopt});
  };
  for (const auto& kernel : summary.kernels)
    add(name_with_line(kernel, options), kernel.timing, true);
  for (const auto& copy : summary.copies) add(std::string(copy.name), copy.timing, false);
  for (const auto& fence : summary.fences)
    add("fence: " + shown_name(fence.label), fence.timing, false);
  for (const auto& call : summary.job.calls) add(std::string(call.label), call.timing, false);
  return costs;
}

std::vector<Cost> gpu_costs(const Summary& summary, const ViewOptions& options) {
  std::vector<Cost> costs;
  const auto add = [&](Cost cost) {
    if (cost.device && cost.charged() > Seconds{}) costs.push_back(std::move(cost));
  };
  for (const auto& kernel : summary.kernels)
    add({name_with_line(kernel, options), true, &kernel.timing, kernel.device});
  for (const auto& copy : summary.copies)
    add({std::string(copy.name), false, &copy.timing, copy.device});
  for (const analysis::DeviceWork& work : summary.device.work) {
    if (work.kind == Kind::device_kernel || is_owned(work)) continue;
    add({fmt::format("{} ({})", work.name, owner_text(work, options)), false, &work.timing,
         analysis::DeviceTime{work.timing.total, work.timing.charged, work.timing.median, {}}});
  }
  return costs;
}

void draw_costliest(Printer& out, const Summary& summary, const ViewOptions& options) {
  const bool on_gpu = !summary.device.gpus.empty();
  const auto fraction_of = [&](Seconds time) {
    return on_gpu ? summary.share_of_gpus(time) : summary.share_of_run(time);
  };
  std::vector<Cost> costs = on_gpu ? gpu_costs(summary, options) : host_costs(summary, options);
  if (costs.empty()) return;
  analysis::sort_stably(costs, [&](const Cost& a, const Cost& b) {
    if (options.sort == analysis::SortKey::name) return a.name < b.name;
    if (options.sort == analysis::SortKey::time) return a.charged() > b.charged();
    return analysis::weight(*a.timing, a.device, options.sort) >
           analysis::weight(*b.timing, b.device, options.sort);
  });

  const std::size_t most = options.top.value_or(on_gpu ? first_screen_rows - 3 : first_screen_rows);
  const auto shown_end = most == 0 || most >= costs.size()
                             ? costs.end()
                             : costs.begin() + static_cast<std::ptrdiff_t>(most);
  const bool only_kernels =
      std::all_of(costs.begin(), shown_end, [](const Cost& cost) { return cost.is_kernel; });
  const char* others = on_gpu             ? "kernel or copy"
                       : has_mpi(summary) ? "kernel or call"
                                          : "kernel, copy or fence";
  Table table{{{on_gpu ? "GPU time" : "time"},
               {"share"},
               {"", Column::Align::left, Ink::bar},
               {"calls"},
               {"median"},
               {only_kernels ? "kernel" : others}},
              {}};
  std::for_each(costs.begin(), shown_end, [&](const Cost& cost) {
    const double fraction = fraction_of(cost.charged());
    const std::string median =
        cost.timing->calls > 0 ? time_text(cost.device ? cost.device->median : cost.timing->median)
                               : "-";
    const bool overlaps = cost.device && cost.device->charged < 0.9 * cost.device->total;
    table.rows.push_back({time_text(cost.device ? cost.device->total : cost.charged()),
                          share_text(fraction), bar(fraction, bar_columns),
                          count_text(cost.timing->calls), median,
                          cost.name + (overlaps ? " (overlapping)" : "")});
  });
  out.table(table);

  if (shown_end == costs.end()) return;
  Seconds rest{};
  std::for_each(shown_end, costs.end(), [&](const Cost& cost) { rest += cost.charged(); });
  out.paragraph(fmt::format("…and {} more, together {}", count_text(costs.size() - most),
                            share_text(fraction_of(rest))),
                Ink::faint);
}

// "LEAD: a 3, b 2, …" with the greatest amounts that fit one line.
template <typename Amount, typename ToText>
void draw_greatest(Printer& out, std::string lead,
                   std::vector<std::pair<std::string_view, Amount>> items, ToText to_text) {
  analysis::sort_stably(items, [](const auto& a, const auto& b) { return a.second > b.second; });
  const char* separator = ": ";
  for (const auto& [label, amount] : items) {
    const std::string item = fmt::format(
        "{}{} {}", separator, elided(shown_name(label), longest_name_in_a_line), to_text(amount));
    if (*separator == ',' && width_of(lead + item) + 5 > out.width()) {
      lead += ", …";
      break;
    }
    lead += item;
    separator = ", ";
  }
  out.paragraph(lead);
}

void draw_gpu_lines(Printer& out, const Summary& summary) {
  if (summary.device.gpus.empty()) return;
  const auto causes = idle_causes(summary, false);
  draw_greatest<Seconds>(out, "GPU idle during", {causes.begin(), causes.end()},
                         [&](Seconds time) { return share_text(summary.share_of_gpus(time)); });
  std::vector<std::pair<std::string_view, Seconds>> on_host;
  for (const analysis::Kernel& kernel : summary.kernels) {
    if (!kernel.device && summary.share_of_run(kernel.timing.charged) >= least_share_to_list)
      on_host.emplace_back(kernel.name, kernel.timing.charged);
  }
  if (on_host.empty()) return;
  draw_greatest(out, "Kernels on the host", std::move(on_host),
                [&](Seconds time) { return share_text(summary.share_of_run(time)); });
}

void draw_outside(Printer& out, const Summary& summary) {
  if (auto functions = functions_outside(summary); !functions.empty())
    draw_greatest(out, "CPU time outside Kokkos", std::move(functions), time_text);
}

void draw_imbalance(Printer& out, const Summary& summary) {
  if (!has_ranks(summary)) return;
  const auto worst = std::max_element(
      summary.kernels.begin(), summary.kernels.end(), [](const auto& a, const auto& b) {
        return a.timing.ranks.imbalance() < b.timing.ranks.imbalance();
      });
  const Seconds per_rank = summary.split.whole / static_cast<double>(summary.job.ranks.size());
  if (worst == summary.kernels.end() || worst->timing.ranks.imbalance() < 0.01 * per_rank) return;
  const analysis::Spread& spread = worst->timing.ranks;
  out.paragraph(fmt::format("Most uneven: {} takes {} on rank {}, and {} on average",
                            elided(shown_name(worst->name), longest_name_in_a_line),
                            time_text(spread.max), spread.slowest_rank, time_text(spread.mean)));
}

void draw_regions(Printer& out, const Summary& summary) {
  // A region inside one of the same name is already in that one's time.
  std::map<std::string_view, Seconds> totals;
  std::map<std::string_view, std::size_t> open_at_depth;
  std::vector<std::string_view> open;
  for (const analysis::TreeRow& row : analysis::walk_tree(summary, analysis::SortKey::time)) {
    while (!open.empty() && open_at_depth[open.back()] >= row.depth) {
      open_at_depth.erase(open.back());
      open.pop_back();
    }
    const analysis::Path& path = summary.at(row.path);
    if (path.kind != Kind::region || !open_at_depth.try_emplace(path.name, row.depth).second)
      continue;
    open.push_back(path.name);
    const Seconds time = summary.device.gpus.empty() ? path.total - path.in_workers : path.device;
    if (time > Seconds{}) totals[path.name] += time;
  }
  if (totals.empty()) return;
  if (!summary.device.gpus.empty())
    return draw_greatest<Seconds>(out, "GPU time by region", {totals.begin(), totals.end()},
                                  time_text);
  draw_greatest<Seconds>(out, "Regions", {totals.begin(), totals.end()},
                         [&](Seconds time) { return share_text(summary.share_of_run(time)); });
}

void draw_space(Printer& out, const analysis::Space& space) {
  std::vector<std::pair<std::string_view, std::uint64_t>> at_peak;
  std::vector<std::pair<std::string_view, std::uint64_t>> never_freed;
  for (const analysis::View& view : space.views) {
    if (view.at_largest_peak_bytes > 0)
      at_peak.emplace_back(view_name(view.label), view.at_largest_peak_bytes);
    if (view.never_freed_bytes > 0)
      never_freed.emplace_back(view_name(view.label), view.never_freed_bytes);
  }
  const std::string name = elided(space.name, longest_name_in_a_line);
  draw_greatest(out,
                fmt::format("Peak {} memory {}{}", name, size_text(space.largest_peak_bytes),
                            space.processes > 1 ? " in one process" : ""),
                std::move(at_peak), size_text);
  if (!never_freed.empty())
    draw_greatest(
        out,
        fmt::format("Never freed in {}{}", name, space.processes > 1 ? ", over all processes" : ""),
        std::move(never_freed), size_text);
}

std::string_view next_views(const Summary& summary) {
  if (has_experiments(summary)) return "--causal";
  if (summary.is_explained && !explained_kernels(summary).empty()) return "--explain";
  if (has_samples(summary)) return has_counts(summary) ? "--samples --counters" : "--samples";
  if (has_counts(summary)) return "--counters";
  if (has_ranks(summary)) return summary.has_trace() ? "--waits --critical-path" : "--ranks --mpi";
  if (!summary.device.gpus.empty()) return "--gpu";
  return "--html report.html";
}

void suggest_explaining(Printer& out, const Summary& summary) {
  constexpr double dominant_share = 0.4;
  constexpr std::chrono::milliseconds enough_to_sample{100};
  for (const analysis::Kernel& kernel : summary.kernels) {
    const bool is_traced = kernel.device && !kernel.fenced;
    const Seconds time = is_traced ? kernel.device->charged : kernel.timing.charged;
    const double share = is_traced ? summary.share_of_gpus(time) : summary.share_of_run(time);
    if (summary.is_explained || kernel.explanation || kernel.origin == analysis::Origin::kokkos ||
        !(is_traced || format::is_synchronous(kernel.backend)) || time < enough_to_sample ||
        share < dominant_share)
      continue;
    out.gap();
    return out.paragraph(
        fmt::format("To see why {} takes {}, record again with: quern run --explain",
                    elided(shown_name(kernel.name), longest_name_in_a_line), share_text(share)));
  }
}

void draw_next_step(Printer& out, const Summary& summary, bool just_recorded) {
  const std::string run = path_word(summary.path);
  out.gap();
  if (summary.processes.empty()) return;
  if (just_recorded && summary.has_trace() && !has_ranks(summary))
    return out.line(fmt::format("Saved in {0}. Next: quern export {0} --format perfetto", run));
  const std::string next = fmt::format("Next: quern report {} {}", run, next_views(summary));
  out.line(just_recorded ? fmt::format("Saved in {}. {}", run, next) : next + " (or --all)");
}

}  // namespace

void draw_first_screen(Printer& out, const Summary& summary, const ViewOptions& options,
                       bool just_recorded) {
  draw_title(out, summary);
  // The experiments' pauses are in the other figures.
  if (has_experiments(summary)) {
    draw_answers(out, summary, options);
    draw_warnings(out, summary);
    return draw_next_step(out, summary, just_recorded);
  }
  if (!summary.processes.empty()) draw_split(out, summary);
  draw_jobs(out, summary, options);
  draw_costliest(out, summary, options);
  out.gap();
  draw_gpu_lines(out, summary);
  draw_imbalance(out, summary);
  if (summary.steps) out.paragraph("Steps: " + steps_text(summary));
  draw_regions(out, summary);
  draw_outside(out, summary);
  for (const analysis::Space& space : summary.memory) draw_space(out, space);
  draw_resident_memory(out, summary);
  draw_best_verdicts(out, summary);
  draw_best_advice(out, summary);
  suggest_explaining(out, summary);
  draw_warnings(out, summary);
  draw_next_step(out, summary, just_recorded);
}

}  // namespace quern::report

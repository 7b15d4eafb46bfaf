// SPDX-License-Identifier: Apache-2.0
#include "analysis/totals/memory.hpp"

#include <algorithm>

#include "format/affixes.hpp"

namespace quern::analysis {
namespace {

// Kokkos frees this after the recording ends.
bool is_kokkos_scratch(std::string_view label) {
  return format::starts_with(label, "Kokkos::") &&
         (label.find("scratch") != std::string_view::npos ||
          label.find("Scratch") != std::string_view::npos ||
          label.find("Internal") != std::string_view::npos);
}

// The recorder extends the series only when memory changes.
void describe_largest(Space& total, const model::Space& space, Seconds duration) {
  total.largest_peak_bytes = space.peak_bytes;
  total.peak_at = space.peak_at;
  total.period = space.period;
  std::vector<std::uint64_t>& series = total.series_bytes;
  series = space.series_bytes;
  while (total.period * static_cast<double>(series.size()) < duration) {
    if (series.size() == format::series_capacity) {
      for (std::size_t half = 0; half < series.size() / 2; ++half) {
        series[half] = std::max(series[2 * half], series[2 * half + 1]);
      }
      series.resize(series.size() / 2);
      total.period *= 2;
    }
    series.push_back(space.live_bytes);
  }
}

}  // namespace

void MemoryTotals::add(const model::Process& process) {
  for (const model::Space& space : process.spaces) {
    Account& account = accounts_[summary_.labels->keep(space.name)];
    Space& total = account.space;
    const bool is_largest = total.processes++ == 0 || space.peak_bytes > total.largest_peak_bytes;
    if (is_largest) {
      describe_largest(total, space, process.duration);
      for (View* view : account.views_of_largest)
        view->at_largest_peak_bytes = view->needless_bytes = 0;
      account.views_of_largest.clear();
    }
    total.peak_bytes += space.peak_bytes;
    total.live_bytes += space.live_bytes;

    for (const model::View& view : space.views) {
      const std::string_view label = summary_.labels->keep(view.label.value_or(folded_label));
      View& sum = account.views[label];
      sum.label = label;
      sum.allocations += view.allocations;
      sum.allocated_bytes += view.allocated_bytes;
      sum.at_peak_bytes += view.at_peak_bytes;
      sum.live_bytes += view.live_bytes;
      sum.lived += view.lived;
      sum.most_live_bytes += view.most_live_bytes;
      if (is_largest) {
        sum.at_largest_peak_bytes += view.at_peak_bytes;
        sum.needless_bytes += std::min(view.replaced_bytes, view.at_peak_bytes);
        account.views_of_largest.push_back(&sum);
      }
      if (process.finalised && !is_kokkos_scratch(label)) {
        sum.never_freed_bytes += view.live_bytes;
        sum.never_freed_allocations += view.live_allocations;
      }
      total.allocations += view.allocations;
    }
  }
}

View* MemoryTotals::find_view(std::string_view space, std::string_view label) {
  const auto account = accounts_.find(space);
  if (account == accounts_.end()) return nullptr;
  const auto view = account->second.views.find(label);
  return view != account->second.views.end() ? &view->second : nullptr;
}

// The kernel names no space. If the label is in several, its back end tells host from device.
View* MemoryTotals::view_set_up_by(const Kernel& kernel) {
  if (!kernel.view) return nullptr;
  View* found = nullptr;
  for (const auto& [space, account] : accounts_) {
    View* view = find_view(space, *kernel.view);
    const bool fits = format::is_device_space(space) != format::is_synchronous(kernel.backend);
    if (view != nullptr && fits) return view;
    if (view != nullptr) found = view;
  }
  return found;
}

void MemoryTotals::finish() {
  for (const Kernel& kernel : summary_.kernels) {
    if (View* view = view_set_up_by(kernel))
      view->setup += kernel.device ? kernel.device->total : kernel.timing.total;
  }
  for (const Copy& copy : summary_.copies) {
    if (View* view = find_view(copy.to_space, copy.to))
      view->written += copy.device ? copy.device->total : copy.timing.total;
  }
  for (auto& [name, account] : accounts_) {
    account.space.name = name;
    for (auto& [label, view] : account.views) {
      // A mirror of a View in another space is needed, and has no original here.
      constexpr std::string_view suffix = "_mirror";
      if (!format::ends_with(label, suffix) || view.at_largest_peak_bytes == 0) continue;
      const View* original = find_view(name, label.substr(0, label.size() - suffix.size()));
      view.is_mirror =
          original != nullptr && original->at_largest_peak_bytes == view.at_largest_peak_bytes;
      if (view.is_mirror) view.needless_bytes = view.at_largest_peak_bytes;
    }
    for (const auto& [label, view] : account.views) account.space.views.push_back(view);
    summary_.memory.push_back(std::move(account.space));
  }
}

}  // namespace quern::analysis

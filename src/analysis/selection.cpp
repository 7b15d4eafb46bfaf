// SPDX-License-Identifier: Apache-2.0
#include "analysis/selection.hpp"

#include <algorithm>
#include <cctype>

#include "analysis/causal/causal.hpp"
#include "analysis/samples/samples.hpp"
#include "analysis/stable_order.hpp"
#include "analysis/waits/waits.hpp"

namespace quern::analysis {
namespace {

std::string_view name_of(const Kernel& kernel) { return kernel.name; }
std::string_view name_of(const Copy& copy) { return copy.name; }
std::string_view name_of(const DeviceWork& work) { return work.owner_name; }
std::string_view name_of(const Path& path) { return path.name; }
template <typename Entry>
std::string_view name_of(const Entry& entry) {
  return entry.label;
}

using analysis::weight;
double weight(const Kernel& kernel, SortKey key) {
  return weight(kernel.timing, kernel.device, key);
}
double weight(const DeviceWork& work, SortKey key) {
  return key == SortKey::bytes ? static_cast<double>(work.bytes) : weight(work.timing, key);
}
double weight(const Interval& interval, SortKey key) { return weight(interval.timing, key); }
double weight(const MpiCall& call, SortKey key) {
  return key == SortKey::bytes ? static_cast<double>(call.bytes) : weight(call.timing, key);
}
double weight(const Mark& mark, SortKey /*key*/) { return static_cast<double>(mark.calls); }
double weight(const Copy& copy, SortKey key) {
  return key == SortKey::bytes ? static_cast<double>(copy.bytes)
                               : weight(copy.timing, copy.device, key);
}
double weight(const Path& path, SortKey key) {
  if (key == SortKey::calls) return static_cast<double>(path.calls);
  return key == SortKey::bytes ? static_cast<double>(path.bytes)
                               : std::max(path.total, path.device).count();
}
double weight(const View& view, SortKey key) {
  if (key == SortKey::calls) return static_cast<double>(view.allocations);
  return static_cast<double>(key == SortKey::bytes ? view.allocated_bytes : view.at_peak_bytes);
}

template <typename Entry>
bool precedes(const Entry& a, const Entry& b, SortKey key) {
  const bool by_name = key == SortKey::name || weight(a, key) == weight(b, key);
  return by_name ? name_of(a) < name_of(b) : weight(a, key) > weight(b, key);
}

template <typename Entry>
void sort_list(std::vector<Entry>& list, SortKey key) {
  sort_stably(list, [key](const Entry& a, const Entry& b) { return precedes(a, b, key); });
}

bool contains_any(std::string_view text, const std::vector<std::string>& parts) {
  const auto same_letter = [](unsigned char a, unsigned char b) {
    return std::tolower(a) == std::tolower(b);
  };
  return std::any_of(parts.begin(), parts.end(), [&](const std::string& part) {
    return part.empty() || std::search(text.begin(), text.end(), part.begin(), part.end(),
                                       same_letter) != text.end();
  });
}

bool is_included(std::string_view label, std::string_view name, const Filter& filter) {
  return filter.include.empty() || contains_any(name, filter.include) ||
         contains_any(label, filter.include);
}

bool is_excluded(std::string_view label, std::string_view name, const Filter& filter) {
  return contains_any(name, filter.exclude) || contains_any(label, filter.exclude);
}

template <typename Entry, typename Predicate>
void keep_if(std::vector<Entry>& list, Predicate keep) {
  list.erase(
      std::remove_if(list.begin(), list.end(), [&](const Entry& entry) { return !keep(entry); }),
      list.end());
}

void filter_tree(std::vector<Path>& tree, const Filter& filter, Seconds least) {
  const auto index_of = [](PathIndex index) { return static_cast<std::size_t>(index); };
  std::vector<bool> barred;
  std::vector<bool> matched;
  for (const Path& path : tree) {
    barred.push_back((path.parent && barred[index_of(*path.parent)]) ||
                     std::max(path.total, path.device) < least ||
                     is_excluded(path.label, path.name, filter));
    matched.push_back((path.parent && matched[index_of(*path.parent)]) ||
                      is_included(path.label, path.name, filter));
  }
  for (std::size_t index = tree.size(); index-- > 0;) {
    Path& path = tree[index];
    path.hidden = barred[index] || !matched[index];
    if (!path.hidden && path.parent) matched[index_of(*path.parent)] = true;
  }
}

// A stack goes by the names of its calls and of its functions.
void filter_samples(const Summary& summary, const Filter& filter) {
  if (filter.include.empty() && filter.exclude.empty()) return;
  Samples& samples = *summary.samples;
  keep_if(samples.stacks, [&](const SampledStack& stack) {
    bool is_wanted = filter.include.empty();
    bool is_barred = false;
    const auto consider = [&](std::string_view label, std::string_view name) {
      is_wanted = is_wanted || is_included(label, name, filter);
      is_barred = is_barred || is_excluded(label, name, filter);
    };
    for (auto path = stack.path; path; path = summary.at(*path).parent)
      consider(summary.at(*path).label, summary.at(*path).name);
    for (const CodeIndex code : stack.frames) consider("", samples.at(code).function);
    return is_wanted && !is_barred;
  });
}

}  // namespace

bool Filter::passes(std::string_view label, std::string_view name) const {
  return is_included(label, name, *this) && !is_excluded(label, name, *this);
}

double weight(const Timing& timing, SortKey key) {
  switch (key) {
    case SortKey::calls: return static_cast<double>(timing.calls);
    case SortKey::first: return timing.first.count();
    case SortKey::median: return timing.median.count();
    case SortKey::max: return timing.max.count();
    default: return std::max(timing.total, timing.charged).count();
  }
}

double weight(const Timing& timing, const std::optional<DeviceTime>& device, SortKey key) {
  if (!device || key == SortKey::calls || key == SortKey::first || key == SortKey::max)
    return weight(timing, key);
  return key == SortKey::median ? device->median.count() : device->total.count();
}

void sort_lists(Summary& summary, SortKey key) {
  sort_list(summary.device.work, key);
  sort_list(summary.device.calls, key);
  sort_list(summary.job.calls, key);
  sort_list(summary.kernels, key);
  sort_list(summary.copies, key);
  sort_list(summary.fences, key);
  sort_list(summary.sections, key);
  sort_list(summary.marks, key);
  for (Space& space : summary.memory) sort_list(space.views, key);
}

void filter_lists(Summary& summary, const Filter& filter) {
  summary.is_filtered = !filter.include.empty() || !filter.exclude.empty() || filter.min_share > 0;
  const Seconds least = summary.split.whole * filter.min_share;

  const auto is_long = [&](const auto& entry) {
    return weight(entry, SortKey::time) >= least.count();
  };
  const auto by_label = [&](const auto& entry) {
    return filter.passes(entry.label, name_of(entry));
  };
  const auto by_label_and_time = [&](const auto& entry) {
    return by_label(entry) && is_long(entry);
  };

  keep_if(summary.kernels, by_label_and_time);
  keep_if(summary.fences, by_label_and_time);
  keep_if(summary.sections, by_label_and_time);
  keep_if(summary.copies,
          [&](const Copy& copy) { return filter.passes("", copy.name) && is_long(copy); });
  keep_if(summary.job.calls, by_label_and_time);
  keep_if(summary.device.calls, by_label_and_time);
  keep_if(summary.device.work, [&](const DeviceWork& work) {
    return filter.passes(work.name, work.owner_name) && is_long(work);
  });
  keep_if(summary.dual_views, by_label);
  keep_if(summary.marks, by_label);
  keep_if(summary.counters, by_label);
  for (Space& space : summary.memory) keep_if(space.views, by_label);
  if (summary.waits)
    keep_sites(*summary.waits,
               [&](const Site& site) { return filter.passes(site.label, site.name); });
  if (summary.causal)
    keep_if(summary.causal->predictions,
            [&](const Prediction& each) { return filter.passes(each.label, each.name); });
  if (summary.samples) filter_samples(summary, filter);
  filter_tree(summary.tree, filter, least);
}

std::vector<TreeRow> walk_tree(const Summary& summary, SortKey key) {
  // The last entry holds the roots. No recursion: regions can nest 100,000 deep.
  std::vector<std::vector<PathIndex>> children(summary.tree.size() + 1);
  for (std::size_t index = 0; index < summary.tree.size(); ++index) {
    const Path& path = summary.tree[index];
    if (path.hidden) continue;
    children[path.parent ? static_cast<std::size_t>(*path.parent) : summary.tree.size()].push_back(
        static_cast<PathIndex>(index));
  }
  std::vector<TreeRow> rows;
  std::vector<TreeRow> pending;
  const auto queue = [&](std::vector<PathIndex>& siblings, std::size_t depth) {
    sort_stably(siblings, [&](PathIndex a, PathIndex b) {
      return precedes(summary.at(a), summary.at(b), key);
    });
    for (auto sibling = siblings.rbegin(); sibling != siblings.rend(); ++sibling)
      pending.push_back({*sibling, depth});
  };
  queue(children.back(), 0);
  while (!pending.empty()) {
    rows.push_back(pending.back());
    pending.pop_back();
    queue(children[static_cast<std::size_t>(rows.back().path)], rows.back().depth + 1);
  }
  return rows;
}

}  // namespace quern::analysis

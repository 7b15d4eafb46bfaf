// SPDX-License-Identifier: Apache-2.0
#include "analysis/samples/hot_spots.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analysis/stable_order.hpp"
#include "analysis/totals/times.hpp"
#include "format/affixes.hpp"

namespace quern::analysis {
namespace {

struct Tallies {
  HotSpot spot;
  std::map<std::string_view, Seconds> callees;
  std::map<Code, Seconds> lines;

  void add(const Code& code, std::string_view callee, const SampledStack& stack) {
    spot.count += stack.count;
    spot.cpu += stack.cpu;
    callees[callee] += stack.cpu;
    lines[code] += stack.cpu;
  }
};

template <typename Entry>
void sort_by_cpu(std::vector<Entry>& list) {
  sort_stably(list, [](const Entry& a, const Entry& b) { return a.cpu > b.cpu; });
}

template <typename Key>
std::vector<HotSpot> hottest_first(const std::map<Key, Tallies>& all) {
  const auto greatest = [](const auto& amounts) {
    return *std::max_element(amounts.begin(), amounts.end(),
                             [](const auto& a, const auto& b) { return a.second < b.second; });
  };
  std::vector<HotSpot> spots;
  for (const auto& [key, tallies] : all) {
    HotSpot& spot = spots.emplace_back(tallies.spot);
    spot.code = greatest(tallies.lines).first;
    if (const auto [callee, cpu] = greatest(tallies.callees); 2 * cpu > spot.cpu)
      spot.callee = callee;
  }
  sort_by_cpu(spots);
  return spots;
}

}  // namespace

const Path* call_at(const Summary& summary, std::optional<PathIndex> path) {
  for (int hops = 0; path && hops < 16; path = summary.at(*path).parent, ++hops) {
    if (is_work(summary.at(*path).kind)) return &summary.at(*path);
  }
  return nullptr;
}

std::vector<Branch> outline_of(const Summary& summary, const SampleSite& kernel) {
  constexpr std::size_t deepest = 4;
  constexpr double major_share = 0.1;
  using Chain = std::vector<CodeIndex>;
  const Samples& samples = *summary.samples;
  std::map<Chain, HotSpot> spots;
  for (const SampledStack& stack : samples.stacks) {
    const Path* call = call_at(summary, stack.path);
    if (call == nullptr || call->kind != kernel.call->kind || call->label != kernel.call->label)
      continue;
    Chain chain;
    for (const CodeIndex frame : stack.frames) {
      chain.push_back(frame);
      HotSpot& spot = spots[chain];
      spot.code = samples.at(frame);
      spot.count += stack.count;
      spot.cpu += stack.cpu;
      if (chain.size() == deepest || !spot.code.is_programs) break;
    }
  }

  // Sorting by the heat of each step of the chain puts every line after its caller.
  std::map<std::vector<std::pair<Seconds, CodeIndex>>, Branch> in_order;
  for (const auto& [chain, spot] : spots) {
    if (chain.size() > 1 && spot.cpu < major_share * kernel.cpu) continue;
    std::vector<std::pair<Seconds, CodeIndex>> key;
    for (auto frame = chain.begin(); frame != chain.end(); ++frame)
      key.emplace_back(-spots.at({chain.begin(), frame + 1}).cpu, *frame);
    in_order.emplace(std::move(key), Branch{chain.size() - 1, spot});
  }
  std::vector<Branch> outline;
  outline.reserve(in_order.size());
  for (const auto& [key, branch] : in_order) outline.push_back(branch);
  return outline;
}

std::vector<SampleSite> find_hot_spots(const Summary& summary) {
  struct Draft {
    SampleSite site;
    std::map<Code, Tallies> lines;
    std::map<std::string_view, Tallies> functions;
  };
  const Samples& samples = *summary.samples;
  std::map<std::tuple<SampleSite::Type, Kind, std::string_view>, Draft> drafts;
  for (const SampledStack& stack : samples.stacks) {
    const auto last_own = samples.innermost_own(stack);
    const bool has_own = last_own != stack.frames.rend();
    const Code& code = samples.at(has_own ? *last_own : stack.frames.back());
    const std::string_view callee =
        has_own && last_own != stack.frames.rbegin() ? samples.at(last_own[-1]).function : "";

    const Path* call = call_at(summary, stack.path);
    const bool is_idle = stack.thread == SampledThread::worker && !has_own &&
                         (call == nullptr || !model::is_kernel(call->kind));
    const SampleSite::Type type = is_idle           ? SampleSite::Type::idle_workers
                                  : call != nullptr ? SampleSite::Type::call
                                                    : SampleSite::Type::outside_kokkos;
    const bool is_call = type == SampleSite::Type::call;
    Draft& draft = drafts[{type, is_call ? call->kind : Kind{}, is_call ? call->label : ""}];
    draft.site.type = type;
    draft.site.call = is_call ? call : nullptr;
    draft.site.count += stack.count;
    draft.site.cpu += stack.cpu;
    if (stack.thread == SampledThread::calling) draft.site.calling_cpu += stack.cpu;
    draft.lines[code].add(code, callee, stack);
    draft.functions[code.function].add(code, callee, stack);
  }
  std::vector<SampleSite> sites;
  for (auto& [key, draft] : drafts) {
    draft.site.lines = hottest_first(draft.lines);
    draft.site.functions = hottest_first(draft.functions);
    sites.push_back(std::move(draft.site));
  }
  sort_by_cpu(sites);
  return sites;
}

}  // namespace quern::analysis

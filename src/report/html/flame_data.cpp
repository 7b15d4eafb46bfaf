// SPDX-License-Identifier: Apache-2.0
// The call tree with the sampled functions beneath it, cut down to its widest frames.
#include <algorithm>
#include <map>

#include "analysis/samples/samples.hpp"
#include "analysis/stable_order.hpp"
#include "analysis/totals/breakdown.hpp"
#include "report/html/parts.hpp"

namespace quern::report {
namespace {

using namespace analysis;

constexpr std::size_t most_frames = 8000;

/// Parents come first, and the root is its own. Each time includes the children's.
struct FlameFrame {
  std::size_t parent;
  std::string_view name;
  std::string_view kind;
  std::uint64_t calls = 0;
  Seconds host{};
  Seconds device{};
  Seconds cpu{};
  bool is_hidden = false;
};

void add_sampled_frames(std::vector<FlameFrame>& frames, const Samples& samples) {
  std::map<std::pair<std::size_t, std::string_view>, std::size_t> known;
  for (const SampledStack& stack : samples.stacks) {
    std::size_t frame = id_of(stack.path);
    for (const CodeIndex code : stack.frames) {
      const std::string_view function = samples.at(code).function;
      const auto [entry, is_new] = known.try_emplace({frame, function}, frames.size());
      if (is_new) frames.push_back({frame, function, "function"});
      frame = entry->second;
    }
    frames[frame].cpu += stack.cpu;
  }
  for (std::size_t index = frames.size(); index-- > 1;)
    frames[frames[index].parent].cpu += frames[index].cpu;
}

// A frame is never wider than its parent here, so those that are kept form a tree.
std::vector<std::size_t> widest_of(const std::vector<FlameFrame>& frames) {
  const auto part = [](Seconds time, Seconds whole) {
    return whole > Seconds{} ? time / whole : 0;
  };
  const FlameFrame& root = frames.front();
  std::vector<double> widths{1};
  std::vector<std::size_t> order{0};
  for (std::size_t index = 1; index < frames.size(); ++index) {
    const FlameFrame& frame = frames[index];
    const double width = std::max(
        {part(frame.host, root.host), part(frame.device, root.device), part(frame.cpu, root.cpu)});
    widths.push_back(frame.is_hidden ? 0 : std::min(width, widths[frame.parent]));
    if (widths.back() > 0) order.push_back(index);
  }
  sort_stably(order, [&](std::size_t a, std::size_t b) { return widths[a] > widths[b]; });
  order.resize(std::min(order.size(), most_frames));
  return order;
}

}  // namespace

Json flame_data(const Summary& summary) {
  std::vector<FlameFrame> frames{{0, "the whole run", "thread", 0, summary.split.whole}};
  for (const Path& path : summary.tree) {
    frames.push_back({id_of(path.parent),
                      or_unnamed(path.name),
                      format::name_of(path.kind),
                      path.calls,
                      path.total - path.in_workers,
                      path.device,
                      {},
                      path.hidden});
    if (!path.parent) frames.front().device += path.device;
  }
  if (summary.samples) add_sampled_frames(frames, *summary.samples);
  return array_of(widest_of(frames), [&](std::size_t index) {
    const FlameFrame& frame = frames[index];
    return Json::array({index, frame.parent, page_text(frame.name, 100), frame.kind, frame.calls,
                        frame.host.count(), frame.device.count(), frame.cpu.count()});
  });
}

}  // namespace quern::report

// SPDX-License-Identifier: Apache-2.0
#include "analysis/explain/control_flow.hpp"

#include <algorithm>
#include <set>

namespace quern::analysis::explain {
namespace {

constexpr std::size_t most_loop_levels = 6;
constexpr std::size_t most_loops_tried = 64;
constexpr std::size_t longest_route = 6000;

}  // namespace

ControlFlow::ControlFlow(std::vector<Instruction> instructions)
    : instructions_(std::move(instructions)) {
  const auto target_of = [this](const Instruction& each) {
    return each.flow == Flow::branch || each.flow == Flow::jump ? at(each.target) : nullptr;
  };
  std::set<std::size_t> starts{0, instructions_.size()};
  for (std::size_t index = 0; index < instructions_.size(); ++index) {
    if (instructions_[index].flow != Flow::next) starts.insert(index + 1);
    if (const Instruction* target = target_of(instructions_[index]))
      starts.insert(static_cast<std::size_t>(target - instructions_.data()));
  }
  for (auto start = starts.begin(); std::next(start) != starts.end(); ++start)
    blocks_.push_back({*start, *std::next(start), {}, {}});
  for (std::size_t block = 0; block < blocks_.size(); ++block) {
    const Instruction& last = instructions_[blocks_[block].end - 1];
    Blocks& after = blocks_[block].after;
    if ((last.flow == Flow::next || last.flow == Flow::branch) && block + 1 < blocks_.size())
      after.push_back(block + 1);
    if (const Instruction* target = target_of(last)) after.push_back(block_of(*target));
    for (const std::size_t next : after) blocks_[next].before.push_back(block);
  }
}

const Instruction* ControlFlow::at(std::uint64_t address) const {
  const auto found =
      std::partition_point(instructions_.begin(), instructions_.end(),
                           [address](const Instruction& each) { return each.address < address; });
  return found != instructions_.end() && found->address == address ? &*found : nullptr;
}

std::size_t ControlFlow::block_of(const Instruction& instruction) const {
  const auto index = static_cast<std::size_t>(&instruction - instructions_.data());
  const auto found = std::partition_point(blocks_.begin(), blocks_.end(),
                                          [index](const Block& each) { return each.end <= index; });
  return static_cast<std::size_t>(found - blocks_.begin());
}

ControlFlow::Search ControlFlow::search(std::size_t origin, Blocks Block::*edges) const {
  Search found{std::vector<std::optional<std::size_t>>(blocks_.size()),
               std::vector<std::size_t>(blocks_.size())};
  found.nearer[origin] = origin;
  Blocks queue{origin};
  for (std::size_t head = 0; head < queue.size(); ++head) {
    const std::size_t block = queue[head];
    for (const std::size_t next : blocks_[block].*edges) {
      if (found.nearer[next]) continue;
      found.nearer[next] = block;
      found.distance[next] = found.distance[block] + 1;
      queue.push_back(next);
    }
  }
  return found;
}

// Without the origin itself.
ControlFlow::Blocks ControlFlow::Search::way_from(std::size_t block) const {
  Blocks way;
  for (; distance[block] > 0; block = nearer[block].value_or(block)) way.push_back(block);
  return way;
}

// Every loop has a jump backwards. A way that meets a block twice has taken that of another loop.
std::vector<ControlFlow::Blocks> ControlFlow::find_loops(const Search& onward,
                                                         const Search& back) const {
  std::set<std::tuple<std::size_t, std::size_t, std::size_t>> jumps;
  for (std::size_t from = 0; from < blocks_.size(); ++from) {
    for (const std::size_t to : blocks_[from].after) {
      if (to <= from && onward.nearer[from] && back.nearer[to])
        jumps.emplace(onward.distance[from] + back.distance[to], from, to);
    }
  }
  std::vector<Blocks> loops;
  std::size_t tried = 0;
  for (const auto& [length, from, to] : jumps) {
    if (loops.size() == most_loop_levels || ++tried > most_loops_tried) break;
    Blocks loop = onward.way_from(from);
    std::reverse(loop.begin(), loop.end());
    const Blocks rest = back.way_from(to);
    loop.insert(loop.end(), rest.begin(), rest.end());
    if (std::set(loop.begin(), loop.end()).size() == loop.size() &&
        std::find(loops.begin(), loops.end(), loop) == loops.end())
      loops.push_back(std::move(loop));
  }
  return loops;
}

const ControlFlow::Ways& ControlFlow::ways_of(std::size_t block) {
  const auto [entry, is_new] = ways_.try_emplace(block);
  Ways& ways = entry->second;
  if (!is_new) return ways;
  const Search onward = search(block, &Block::after);
  const Search back = search(block, &Block::before);
  ways.loops = find_loops(onward, back);
  for (Blocks& loop : ways.loops) loop.insert(loop.begin(), block);

  if (back.nearer[0]) ways.through = back.way_from(0);
  ways.through.push_back(block);
  std::optional<std::size_t> exit;
  for (std::size_t other = 0; other < blocks_.size(); ++other) {
    if (onward.nearer[other] && instructions_[blocks_[other].end - 1].flow == Flow::stop &&
        (!exit || onward.distance[other] < onward.distance[*exit]))
      exit = other;
  }
  const Blocks rest = onward.way_from(exit.value_or(block));
  ways.through.insert(ways.through.end(), rest.rbegin(), rest.rend());
  return ways;
}

Route ControlFlow::route_of(const Blocks& blocks) const {
  Route route;
  for (const std::size_t block : blocks) {
    if (route.size() + blocks_[block].end - blocks_[block].begin > longest_route) return {};
    for (std::size_t index = blocks_[block].begin; index < blocks_[block].end; ++index)
      route.push_back(&instructions_[index]);
  }
  return route;
}

Route ControlFlow::around_loop(const Instruction& start, std::size_t level) {
  const std::vector<Blocks>& loops = ways_of(block_of(start)).loops;
  Route route = level < loops.size() ? route_of(loops[level]) : Route{};
  std::rotate(route.begin(), std::find(route.begin(), route.end(), &start), route.end());
  return route;
}

Route ControlFlow::through_function(const Instruction& middle) {
  return route_of(ways_of(block_of(middle)).through);
}

}  // namespace quern::analysis::explain

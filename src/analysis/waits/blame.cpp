// SPDX-License-Identifier: Apache-2.0
#include "analysis/waits/blame.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "analysis/waits/sweep.hpp"

namespace quern::analysis::waits {
namespace {

// Longer chains of waiting than this stay with the MPI call that they had reached.
constexpr int most_rounds = 256;

/// All the waits of one process, at one path, for one other. Taken together, their noise cancels.
struct Case {
  ProcessId cause;
  ProcessId waiter;
  PathId path;

  bool operator<(const Case& other) const {
    return std::tie(cause, waiter, path) < std::tie(other.cause, other.waiter, other.path);
  }
};

/// A place of a process, and whether it was waiting there.
using Place = std::pair<PathId, bool>;

struct Difference {
  Case about;
  PathId path;
  bool is_waiting;
  Time time;  ///< more for the cause, less for the waiter
};

struct Load {
  Case about;
  Time time;
};

/// Calls `take(key, part)` with parts in proportion to the positive weights. They add up exactly.
template <typename Weights, typename Take>
void divide(Time whole, const Weights& weights, Take take) {
  __int128_t sum = 0;
  for (const auto& [key, weight] : weights) sum += std::max<Time>(weight, 0);
  __int128_t so_far = 0;
  Time given = 0;
  for (const auto& [key, weight] : weights) {
    if (weight <= 0) continue;
    so_far += weight;
    const Time part = static_cast<Time>(whole * so_far / sum) - given;
    given += part;
    if (part > 0) take(key, part);
  }
}

class Blamer {
 public:
  explicit Blamer(const Graph& graph) : graph_(graph) {}

  std::vector<Blame> assign() {
    compare_stretches();
    AllToAll<Load> direct(graph_.group());
    for (const auto& [spot, causes] : waits_) {
      for (const auto& [cause, time] : causes)
        direct.send(graph_.owner_of(cause), {{cause, spot.first, spot.second}, time});
    }
    std::vector<Load> loads = direct.receive();
    for (int round = 0; sum_over(graph_.group(), loads.size()) > 0; ++round)
      loads = pass_on(distribute(loads, round));

    std::vector<Blame> blames;
    for (const auto& [spot, charge] : charges_) {
      Time delay = 0;
      for (const auto& [waiter, time] : charge.direct) delay = std::max(delay, time);
      blames.push_back({spot.first, spot.second, charge.waiting, delay});
    }
    return blames;
  }

 private:
  using Spot = std::pair<ProcessId, PathId>;
  struct Charge {
    Time waiting = 0;
    std::map<ProcessId, Time> direct;  ///< by waiter
  };
  struct Query {
    Case about;
    Stretch stretch;
  };

  void compare_stretches() {
    std::map<ProcessId, std::vector<Query>> by_process;
    AllToAll<Query> queries(graph_.group());
    for (const ProcessId process : graph_.own_processes()) {
      for (const WaitState& wait : graph_.wait_states(process)) {
        const Case about{wait.cause.process, process, wait.path};
        waits_[{process, wait.path}][about.cause] += wait.length();
        by_process[process].push_back(
            {about, {wait.thread, wait.own_since, wait.begin, as_waiter}});
        queries.send(graph_.owner_of(about.cause),
                     {about, {wait.cause.thread, wait.cause_since, wait.cause.at, as_cause}});
      }
    }
    for (const Query& query : queries.receive()) by_process[query.about.cause].push_back(query);

    AllToAll<Difference> differences(graph_.group());
    for (const auto& [process, list] : by_process) answer(process, list, differences);
    for (const Difference& each : differences.receive())
      excess_[each.about][{each.path, each.is_waiting}] += each.time;
  }

  // A query names its side in place of an account.
  static constexpr std::uint32_t as_waiter = 0;
  static constexpr std::uint32_t as_cause = 1;

  void answer(ProcessId process, const std::vector<Query>& list,
              AllToAll<Difference>& differences) const {
    std::map<std::pair<Case, std::uint32_t>, std::uint32_t> accounts;
    std::vector<std::pair<Case, std::uint32_t>> subjects;
    std::vector<Stretch> stretches;
    for (const auto& [about, stretch] : list) {
      const auto [entry, is_new] = accounts.try_emplace({about, stretch.account}, subjects.size());
      if (is_new) subjects.push_back(entry->first);
      stretches.push_back({stretch.thread, stretch.from, stretch.until, entry->second});
    }
    for (const Spent& spent : sweep(graph_, process, stretches)) {
      const auto& [about, side] = subjects[spent.account];
      differences.send(graph_.owner_of(about.cause),
                       {about, spent.path, spent.how == Spent::How::waiting,
                        side == as_cause ? spent.time : -spent.time});
    }
  }

  /// Returns what falls on the causes' own waits.
  std::map<Spot, Time> distribute(const std::vector<Load>& loads, int round) {
    std::map<Spot, Time> indirect;
    for (const Load& load : loads) {
      Time charged = 0;
      divide(load.time, excess_[load.about], [&](const Place& place, Time part) {
        const Spot spot{load.about.cause, place.first};
        charged += part;
        if (place.second && round < most_rounds) {
          indirect[spot] += part;
          return;
        }
        charges_[spot].waiting += part;
        if (round == 0) charges_[spot].direct[load.about.waiter] += part;
      });
      // It spent longer in nothing, so it was behind from the start.
      if (charged < load.time) charges_[{load.about.cause, 0}].waiting += load.time - charged;
    }
    return indirect;
  }

  std::vector<Load> pass_on(const std::map<Spot, Time>& indirect) {
    AllToAll<Load> exchange(graph_.group());
    for (const auto& entry : indirect) {
      const Spot spot = entry.first;
      divide(entry.second, waits_[spot], [&](ProcessId cause, Time part) {
        exchange.send(graph_.owner_of(cause), {{cause, spot.first, spot.second}, part});
      });
    }
    return exchange.receive();
  }

  const Graph& graph_;
  std::map<Spot, std::map<ProcessId, Time>> waits_;  ///< of own processes, by cause
  std::map<Case, std::map<Place, Time>> excess_;     ///< of own processes as causes
  std::map<Spot, Charge> charges_;
};

}  // namespace

std::vector<Blame> assign_blame(const Graph& graph) { return Blamer(graph).assign(); }

}  // namespace quern::analysis::waits

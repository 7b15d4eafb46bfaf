// SPDX-License-Identifier: Apache-2.0
#include "analysis/waits/clocks.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <queue>
#include <tuple>

namespace quern::analysis::waits {
namespace {

// Ten times what a poor crystal does.
constexpr double most_drift = 1e-3;
constexpr double infinity = std::numeric_limits<double>::infinity();

double real(Time time) { return static_cast<double>(time); }

/// The precedences between two processes. A fit maps the second's clock to the first's.
struct Pair {
  std::vector<Precedence> forth;
  std::vector<Precedence> back;

  /// The least and the greatest offset that keep them all in order.
  [[nodiscard]] std::pair<double, double> offsets(double scale) const {
    std::pair bounds(-infinity, infinity);
    for (const Precedence& each : forth)
      bounds.first = std::max(bounds.first, real(each.earlier) - scale * real(each.later));
    for (const Precedence& each : back)
      bounds.second = std::min(bounds.second, real(each.later) - scale * real(each.earlier));
    return bounds;
  }

  [[nodiscard]] double room(double scale) const {
    const auto [least, greatest] = offsets(scale);
    return greatest - least;
  }

  // The room is concave in the scale. If it only grows, the data do not settle the rate, and the
  // mildest that fits is taken.
  [[nodiscard]] double best_scale() const {
    double low = 1 - most_drift;
    double high = 1 + most_drift;
    for (int step = 0; step < 60; ++step) {
      const double third = (high - low) / 3;
      if (room(low + third) < room(high - third)) {
        low += third;
      } else {
        high -= third;
      }
    }
    if (std::abs(low - 1) < 0.99 * most_drift) return low;
    double mild = 1;
    for (int step = 0; step < 40; ++step)
      (room((mild + low) / 2) >= 0 ? low : mild) = (mild + low) / 2;
    return low;
  }

  [[nodiscard]] ClockFit fit(bool may_drift) const {
    const double scale = may_drift ? best_scale() : 1;
    const auto [least, greatest] = offsets(scale);
    if (scale == 1 && least <= 0 && 0 <= greatest) return {};
    // If one side always waits, the middle is far off: a call that took long ended soon after its
    // cause.
    const auto took = [](const std::vector<Precedence>& list, auto slack) {
      return real(1 + std::min_element(list.begin(), list.end(), [&](const auto& a, const auto& b) {
                        return slack(a) < slack(b);
                      })->took);
    };
    const double forth_took = took(forth, [&](const Precedence& each) {
      return scale * real(each.later) - real(each.earlier);
    });
    const double back_took = took(back, [&](const Precedence& each) {
      return real(each.later) - scale * real(each.earlier);
    });
    return {scale,
            std::round((least * forth_took + greatest * back_took) / (forth_took + back_took))};
  }
};

struct Edge {
  double room;
  ProcessId known;
  ProcessId next;
  ClockFit fit;  ///< from the next's clock to the known's

  bool operator<(const Edge& other) const {
    return std::tie(room, known, next) > std::tie(other.room, other.known, other.next);
  }
};

std::vector<std::vector<Edge>> edges_of(const std::vector<Precedence>& precedences,
                                        const std::vector<std::uint32_t>& hosts) {
  std::map<std::pair<ProcessId, ProcessId>, Pair> pairs;
  for (const Precedence& each : precedences) {
    Pair& pair = pairs[std::minmax(each.from, each.to)];
    (each.from < each.to ? pair.forth : pair.back).push_back(each);
  }
  const bool some_drift = std::any_of(pairs.begin(), pairs.end(),
                                      [](const auto& entry) { return entry.second.room(1) < 0; });
  std::vector<std::vector<Edge>> edges(hosts.size());
  for (const auto& [ends, pair] : pairs) {
    if (pair.forth.empty() || pair.back.empty()) continue;
    const ClockFit fit =
        pair.fit(pair.room(1) < 0 || (some_drift && hosts[ends.first] != hosts[ends.second]));
    const double room = pair.room(fit.scale);
    edges[ends.first].push_back({room, ends.first, ends.second, fit});
    edges[ends.second].push_back(
        {room, ends.second, ends.first, {1 / fit.scale, -fit.offset / fit.scale}});
  }
  return edges;
}

// Each clock is set by the neighbour that leaves it the least doubt.
std::vector<ClockFit> chain_fits(const std::vector<std::vector<Edge>>& edges) {
  std::vector<ClockFit> fits(edges.size());
  std::vector<bool> is_set(edges.size());
  for (ProcessId root = 0; root < edges.size(); ++root) {
    std::priority_queue<Edge> frontier;
    for (frontier.push({0, root, root, {}}); !frontier.empty();) {
      const Edge edge = frontier.top();
      frontier.pop();
      if (is_set[edge.next]) continue;
      is_set[edge.next] = true;
      const ClockFit known = fits[edge.known];
      fits[edge.next] = {known.scale * edge.fit.scale,
                         known.scale * edge.fit.offset + known.offset};
      for (const Edge& onward : edges[edge.next]) frontier.push(onward);
    }
  }
  return fits;
}

// Puts clocks forward until nothing is out of order. Returns false if that has no end.
bool settle(std::vector<ClockFit>& fits, const std::vector<Precedence>& precedences) {
  for (std::size_t round = 0; round <= std::min<std::size_t>(2 * fits.size(), 200); ++round) {
    bool is_settled = true;
    for (const Precedence& each : precedences) {
      const Time lead = fits[each.from](each.earlier) - fits[each.to](each.later);
      if (lead <= 0) continue;
      fits[each.to].offset += real(lead + 1);
      is_settled = false;
    }
    if (is_settled) return true;
  }
  return false;
}

}  // namespace

// Those are the lower convex hull of the points (earlier, later).
void keep_tightest(std::vector<Precedence>& precedences) {
  const auto key = [](const Precedence& each) {
    return std::tie(each.from, each.to, each.earlier, each.later, each.took);
  };
  std::sort(precedences.begin(), precedences.end(),
            [&](const Precedence& a, const Precedence& b) { return key(a) < key(b); });
  const auto is_above = [](const Precedence& a, const Precedence& middle, const Precedence& b) {
    return a.from == b.from && a.to == b.to &&
           static_cast<__int128_t>(middle.later - a.later) * (b.earlier - a.earlier) >=
               static_cast<__int128_t>(b.later - a.later) * (middle.earlier - a.earlier);
  };
  std::size_t kept = 0;
  for (const Precedence next : precedences) {
    while (kept >= 2 && is_above(precedences[kept - 2], precedences[kept - 1], next)) --kept;
    if (next.from != next.to) precedences[kept++] = next;
  }
  precedences.resize(kept);
}

std::vector<ClockFit> fit_clocks(std::vector<Precedence> precedences,
                                 const std::vector<std::uint32_t>& hosts) {
  keep_tightest(precedences);
  const std::vector<ClockFit> chained = chain_fits(edges_of(precedences, hosts));
  std::vector<ClockFit> settled = chained;
  return settle(settled, precedences) ? settled : chained;
}

}  // namespace quern::analysis::waits

// SPDX-License-Identifier: Apache-2.0
// More threads than the cores that they may use.
#include <algorithm>
#include <bitset>

#include "analysis/advice/rules.hpp"
#include "options/values.hpp"

namespace quern::analysis::advice {
namespace {

using Cpus = std::bitset<8192>;

Cpus cpus_from(std::string_view list) {
  Cpus cpus;
  for (; !list.empty(); list.remove_prefix(std::min(list.find(','), list.size() - 1) + 1)) {
    const auto range = options::parse_range(list.substr(0, list.find(',')), options::parse_number);
    if (!range || !range->first || !range->last) return {};
    for (std::size_t cpu = *range->first; cpu <= *range->last && cpu < cpus.size(); ++cpu)
      cpus.set(cpu);
  }
  return cpus;
}

/// A process, or a host's ranks together.
struct Crowd {
  const Process* first = nullptr;
  std::size_t processes = 0;
  std::size_t threads = 0;
  Cpus cpus;

  void add(const Process& process) {
    const Cpus own = cpus_from(process.resources.cpus);
    if (own.none()) return;
    if (processes++ == 0) first = &process;
    threads += process.resources.threads;
    cpus |= own;
  }
  [[nodiscard]] double density() const {
    return processes > 0 ? static_cast<double>(threads) / static_cast<double>(cpus.count()) : 0;
  }
};

}  // namespace

Findings oversubscribed(const AdviceInput& input) {
  Crowd worst;
  Crowd its_host;
  for (const std::vector<const Process*>& neighbours : input.neighbourhoods()) {
    Crowd host;
    for (const Process* process : neighbours) host.add(*process);
    if (host.density() > worst.density()) worst = its_host = host;
    for (const Process* process : neighbours) {
      Crowd alone;
      alone.add(*process);
      if (alone.density() > worst.density()) std::tie(worst, its_host) = std::pair(alone, host);
    }
  }
  const Summary& summary = input.summary();
  const Seconds busy = host_kernel_time(summary);
  if (worst.density() <= 1 || busy < std::max<Seconds>(0.1 * summary.split.whole, 20ms)) return {};

  // With no core to spare, the work stays the same, and only the cost of taking turns would go.
  const Process& process = *worst.first;
  const double at_best = std::max(
      1.0, static_cast<double>(its_host.threads) / std::max(process.resources.host_cpus, 1U));
  const bool has_spare_cores = at_best < 0.9 * worst.density();
  const std::string who = worst.processes > 1
                              ? fmt::format("{} ranks on {} have", worst.processes, process.host)
                          : process.rank ? fmt::format("Rank {} has", *process.rank)
                                         : "The process has";
  return {
      {"OMP_NUM_THREADS", std::nullopt,
       fmt::format(
           "{} {} for {}{}", who, count_text(worst.threads, "thread"),
           count_text(worst.cpus.count(), "CPU"),
           has_spare_cores ? fmt::format(" of the host's {}", process.resources.host_cpus) : ""),
       has_spare_cores ? "Give each thread a core (mpirun --map-by slot:PE=N, srun "
                         "--cpus-per-task=N, or a wider taskset), or lower OMP_NUM_THREADS."
                       : "They take turns, and wait for each other at the end of every kernel: "
                         "lower OMP_NUM_THREADS or the ranks on each host.",
       has_spare_cores ? busy * (1 - at_best / worst.density()) : Seconds{}}};
}

}  // namespace quern::analysis::advice

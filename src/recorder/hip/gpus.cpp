// SPDX-License-Identifier: Apache-2.0
#include "recorder/hip/gpus.hpp"

#include <algorithm>

#include "host/host.hpp"

namespace quern::recorder::hip {
namespace {

// Verdicts count waves as the MI200 and its successors do. Other cards get no limits, and so none.
format::DeviceLimits limits_of(const sdk::Agent& agent) {
  constexpr std::uint32_t gfx90a = 90010;
  constexpr std::uint32_t gfx940 = 90400;
  constexpr std::uint32_t gfx1000 = 100000;
  format::DeviceLimits limits{};
  if (agent.architecture != gfx90a &&
      (agent.architecture < gfx940 || agent.architecture >= gfx1000))
    return limits;
  constexpr std::uint32_t registers_of_a_lane = 4 * 512;  // in the four SIMDs of a compute unit
  limits.processors = agent.compute_units;
  limits.warp_threads = agent.wave_threads;
  limits.threads = agent.waves_in_a_unit * agent.wave_threads;
  limits.blocks = agent.waves_in_a_unit;
  limits.registers = registers_of_a_lane * agent.wave_threads;
  limits.shared_bytes = agent.shared_kib * 1024;
  return limits;
}

// The product's name comes from a list of libdrm's, which may not have it.
std::string name_of(const sdk::Agent& agent) {
  for (const char* name : {agent.product_name, agent.architecture_name}) {
    if (name != nullptr && *name != '\0') return name;
  }
  return "AMD GPU";
}

}  // namespace

std::vector<Gpu> list_gpus(const Library& library) {
  std::vector<const sdk::Agent*> agents;
  const auto take = [](int /*version*/, const sdk::Agent** all, std::size_t count, void* list) {
    static_cast<std::vector<const sdk::Agent*>*>(list)->assign(all, all + count);
    return 0;
  };
  library.check(
      library.query_available_agents(sdk::agent_version, take, sizeof(sdk::Agent), &agents),
      "list the GPUs");
  std::vector<Gpu> gpus;
  for (const sdk::Agent* agent : agents) {
    if (agent->type != sdk::agent_is_gpu) continue;
    // ROCm 6.2 gives no UUID, and the parts of a divided card would share one.
    gpus.push_back({agent->id, name_of(*agent),
                    host::host_name() + ":" + std::to_string(agent->number_in_driver),
                    limits_of(*agent)});
  }
  return gpus;
}

std::optional<std::uint32_t> number_of(std::uint64_t agent, const std::vector<Gpu>& gpus) {
  const auto found = std::find_if(gpus.begin(), gpus.end(),
                                  [agent](const Gpu& gpu) { return gpu.agent == agent; });
  if (found == gpus.end()) return std::nullopt;
  return static_cast<std::uint32_t>(found - gpus.begin());
}

}  // namespace quern::recorder::hip

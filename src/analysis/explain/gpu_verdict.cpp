// SPDX-License-Identifier: Apache-2.0
// Names the one thing that limits a kernel on a GPU. The rules are tried in order. Those that need
// no counters ask for more without them.
#include <fmt/format.h>

#include <algorithm>

#include "analysis/explain/explanation.hpp"
#include "text/units.hpp"

namespace quern::analysis {
namespace {

using GpuJudged = std::optional<KernelVerdict>;
using Bound = MostOccupancy::Bound;

// As shares of the limits on paper. A copy reaches about nine tenths of the memory's.
constexpr double at_a_roof = 0.75;
constexpr double near_a_roof = 0.55;
constexpr double below_a_roof = 0.5;

double arithmetic_load_of(const GpuEvidence& gpu) {
  return std::max(gpu.double_load.value_or(0), gpu.issue_load.value_or(0));
}

double greatest_load_of(const GpuEvidence& gpu) {
  return std::max(
      {gpu.memory_load().value_or(0), gpu.l2_load().value_or(0), arithmetic_load_of(gpu)});
}

bool is_memory_busy(const GpuEvidence& gpu) {
  return std::max({gpu.memory_load(), gpu.l2_load(), gpu.l1_load}) > 0.2;
}

// Whatever is changed, the kernel must still move its bytes and do its arithmetic.
double room_below_roofs(const GpuEvidence& gpu, double needed_bytes_share = 1) {
  return std::clamp(
      1 - std::max(needed_bytes_share * gpu.memory_load().value_or(0), gpu.double_load.value_or(0)),
      0.0, 1.0);
}

std::string whole_text(double count, std::string_view noun) {
  return count_text(as_count(count), noun);
}

GpuJudged too_short_for_a_gpu(const GpuEvidence& gpu) {
  if (gpu.duration > std::chrono::microseconds(4)) return std::nullopt;
  return KernelVerdict{KernelLimit::launch,
                       fmt::format("It runs for only {}, which is less than a launch costs.",
                                   time_text(gpu.duration)),
                       "Give each launch more work: move the loop around it into the kernel, or "
                       "fuse it with its neighbours.",
                       1};
}

// The driver moves pages in a context of its own, so the counters show only the waiting.
GpuJudged migrating(const GpuEvidence& gpu) {
  constexpr double longest_wait_on_the_card = 1000;
  const double cycles = gpu.cycles_per_instruction.value_or(0);
  if (cycles < longest_wait_on_the_card || gpu.shared_view_bytes < 1U << 20U ||
      greatest_load_of(gpu) > 0.1 || gpu.atomic_load.value_or(1) > 0.05)
    return std::nullopt;
  return KernelVerdict{
      KernelLimit::migration,
      fmt::format("Its warps wait {} for each instruction while the card is idle, and the "
                  "program shares {} of Views with the host.",
                  whole_text(cycles, "cycle"), size_text(gpu.shared_view_bytes)),
      "Keep its Views in the device's own space, and copy only what the host needs. With "
      "SharedSpace, each page that the host touches must come back.",
      1};
}

GpuJudged contended(const GpuEvidence& gpu) {
  // Atomics on one address fill a third of the cycles at most.
  if (gpu.atomic_load.value_or(0) < 0.2 || gpu.memory_load() > at_a_roof) return std::nullopt;
  return KernelVerdict{
      KernelLimit::atomics,
      fmt::format("Its atomics queue up: one part of the L2 cache takes one in {} of its cycles.",
                  share_text(gpu.atomic_load.value_or(0))),
      "Use parallel_reduce for one result. For many, add up within each team first, or let "
      "each index gather what belongs to it.",
      room_below_roofs(gpu, 0.3)};
}

GpuJudged spilling(const GpuEvidence& gpu) {
  const double share = gpu.local_share.value_or(0);
  if (share < 0.3 || !is_memory_busy(gpu)) return std::nullopt;
  return KernelVerdict{KernelLimit::spills,
                       fmt::format("{} of its memory instructions load local memory, which holds "
                                   "what is not in its {} registers.",
                                   share_text(share), gpu.shape.registers),
                       "Loosen its LaunchBounds or split it. Index local arrays only by constants, "
                       "in loops that can be unrolled.",
                       room_below_roofs(gpu, 0)};
}

GpuJudged too_few_threads(const GpuEvidence& gpu) {
  const double most_filling = gpu.memory_bytes ? 0.25 : 1.0 / 16;
  // With few warps on each processor, it may have all that it could.
  if (gpu.filling() > most_filling || gpu.filling() > gpu.most_occupancy.share / 2 ||
      greatest_load_of(gpu) > below_a_roof)
    return std::nullopt;
  return KernelVerdict{
      KernelLimit::parallelism,
      fmt::format("It has {} in {}, and the card can hold {} in its {} processors.",
                  whole_text(gpu.blocks() * gpu.block_threads(), "thread"),
                  whole_text(gpu.blocks(), "block"),
                  count_text(std::uint64_t{gpu.card.processors} * gpu.card.threads),
                  gpu.card.processors),
      "Give the policy more indices: take in the inner loops with an MDRangePolicy, or with a "
      "TeamPolicy and a TeamThreadRange.",
      room_below_roofs(gpu, 0.3)};
}

GpuJudged uncoalesced(const GpuEvidence& gpu) {
  const double use = gpu.sector_use.value_or(1);
  // If the caches serve the rest of each sector in time, nothing is lost.
  const double wanted_bytes = use * gpu.global_bytes.value_or(0);
  const bool is_harmless =
      gpu.memory_load() > at_a_roof && wanted_bytes > 0.7 * gpu.memory_bytes.value_or(0);
  if (use > 0.4 || !is_memory_busy(gpu) || is_harmless || arithmetic_load_of(gpu) > below_a_roof)
    return std::nullopt;
  return KernelVerdict{
      KernelLimit::stride,
      fmt::format("Its accesses do not coalesce: it uses about {} of each sector that it asks for.",
                  share_text(use)),
      "Let neighbouring indices of the policy touch neighbouring elements: use LayoutLeft where "
      "the "
      "policy runs over the first index. Where it reads through an index, sort the data.",
      room_below_roofs(gpu, use / 2)};
}

GpuJudged bound_by_bytes(const GpuEvidence& gpu, double least_load) {
  const double memory = gpu.memory_load().value_or(0);
  const double load = std::max(memory, gpu.l2_load().value_or(0));
  if (load < least_load) return std::nullopt;
  const double bytes = (memory == load ? gpu.memory_bytes : gpu.l2_bytes).value_or(0);
  const char* unit = memory == load ? "memory" : "L2 cache";
  return KernelVerdict{KernelLimit::bandwidth,
                       fmt::format("{}: a launch moves {} at {}, which is {} of the card's limit.",
                                   fmt::format(load >= at_a_roof ? "It is already at the {}'s speed"
                                                                 : "It mostly waits for the {}",
                                               unit),
                                   rough_size_text(bytes), speed_text(bytes / gpu.duration.count()),
                                   share_text(std::min(load, 1.0))),
                       "Only moving fewer bytes gains much: fuse it with a kernel that uses the "
                       "same Views, or store narrower types.",
                       room_below_roofs(gpu)};
}

GpuJudged at_the_cards_bandwidth(const GpuEvidence& gpu) { return bound_by_bytes(gpu, at_a_roof); }
GpuJudged near_the_cards_bandwidth(const GpuEvidence& gpu) {
  return bound_by_bytes(gpu, near_a_roof);
}

GpuJudged at_the_cards_arithmetic(const GpuEvidence& gpu) {
  if (arithmetic_load_of(gpu) < std::max(0.6, gpu.memory_load().value_or(0))) return std::nullopt;
  return KernelVerdict{KernelLimit::compute,
                       fmt::format("It keeps the card's {} busy for {} of its time.",
                                   gpu.double_load >= gpu.issue_load ? "units for double precision"
                                                                     : "issue of instructions",
                                   share_text(arithmetic_load_of(gpu))),
                       "Do fewer operations: reuse what is computed twice, avoid divides, or use "
                       "float where it suffices.",
                       std::clamp(1 - gpu.memory_load().value_or(0), 0.0, 1.0)};
}

GpuJudged too_few_warps(const GpuEvidence& gpu) {
  const auto [share, bound] = gpu.most_occupancy;
  // Some kernels reach a roof with few warps, as those for matrices do with their registers.
  const double most_share = gpu.memory_bytes ? 0.5 : bound == Bound::registers ? 0 : 0.125;
  if (share > most_share || gpu.filling() < share) return std::nullopt;
  const std::string cause =
      bound == Bound::registers ? fmt::format("each thread has {} registers", gpu.shape.registers)
      : bound == Bound::shared_memory
          ? fmt::format("each team has {} of scratch memory", size_text(gpu.shape.shared_bytes))
          : fmt::format("each team has only {}", whole_text(gpu.block_threads(), "thread"));
  return KernelVerdict{
      KernelLimit::occupancy,
      fmt::format(
          "A processor can hold only {} of its warps, because {}. That is too few to hide waiting.",
          share_text(share), cause),
      bound == Bound::registers ? "Ask for more blocks with Kokkos::LaunchBounds, or split the "
                                  "kernel so that it keeps fewer values at once."
      : bound == Bound::shared_memory
          ? "Ask for less scratch memory at level 0, or share it among more threads with a larger "
            "team."
          : "Make the team size times the vector length at least 128, or use Kokkos::AUTO.",
      room_below_roofs(gpu, 0.8)};
}

KernelVerdict undecided_on_a_gpu(const GpuEvidence& gpu) {
  if (!gpu.memory_bytes || !gpu.issue_load) {
    return {KernelLimit::unknown,
            "Its launches show no fault, and it has no sound reading of the counters.",
            "They are read once a kernel has proved costly, so it must still be launched a second "
            "later. The process must also have its card to itself.",
            std::nullopt};
  }
  return {KernelLimit::unknown,
          fmt::format(
              "No one cause is clear. It uses {} of the memory's speed and {} of the arithmetic's.",
              share_text(gpu.memory_load().value_or(0)), share_text(arithmetic_load_of(gpu))),
          "Nsight Compute can tell what its warps wait for.", std::nullopt};
}

}  // namespace

KernelVerdict judge(const GpuEvidence& evidence) {
  for (const auto rule :
       {too_short_for_a_gpu, migrating, contended, spilling, too_few_threads, uncoalesced,
        at_the_cards_bandwidth, at_the_cards_arithmetic, near_the_cards_bandwidth, too_few_warps}) {
    if (GpuJudged verdict = rule(evidence)) return std::move(*verdict);
  }
  return undecided_on_a_gpu(evidence);
}

}  // namespace quern::analysis

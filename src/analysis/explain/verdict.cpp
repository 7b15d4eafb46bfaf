// SPDX-License-Identifier: Apache-2.0
// Names the one thing that limits a kernel. The rules are tried in order, and each speaks only if
// its evidence is clear.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/advice/advice_input.hpp"
#include "analysis/explain/explanation.hpp"
#include "analysis/explain/instruction.hpp"
#include "text/units.hpp"

namespace quern::analysis {
namespace {

using namespace std::chrono_literals;
using Judged = std::optional<KernelVerdict>;

constexpr std::size_t least_samples = 20;
constexpr double least_waiting = 0.3;
constexpr double least_cause_share = 0.3;

// As shares of the measured bandwidth. Other users of the memory can halve its speed for a while,
// which they cannot do to a core's own caches.
constexpr double at_bandwidth = 0.7;
constexpr double at_busy_bandwidth = 0.3;
constexpr double below_memory_bandwidth = 0.25;
constexpr double below_cache_bandwidth = 0.5;

bool is_beyond_own_caches(double bytes, const KernelEvidence& evidence) {
  constexpr double largest_own_cache_bytes = 4 << 20;
  return bytes > largest_own_cache_bytes * evidence.threads;
}

double error_of(double share, const KernelEvidence& evidence) {
  return std::sqrt(share * (1 - share) /
                   static_cast<double>(std::max<std::size_t>(evidence.samples, 1)));
}

// Whatever is changed, the Views must still pass through the core. A kernel that is written anew
// may suit the machine better than the loops that measured it, by up to `advantage`.
double room_above_memory(const KernelEvidence& evidence, double advantage = 2) {
  if (!evidence.bandwidth) return 1;
  return std::clamp(1 - evidence.bytes_per_s() / (advantage * *evidence.bandwidth), 0.0, 1.0);
}

// A cause brings other work with it, such as spills, and may keep its loop from being vectorised.
// An atomic or a call also keeps the instructions around it from overlapping.
double most_gain_from(Cause cause, const KernelEvidence& evidence) {
  const double share = evidence.share(cause);
  const double factor = cause == Cause::atomics || cause == Cause::library_math ? 2 : 1.5;
  return std::min(factor * (share + 2 * error_of(share, evidence)), room_above_memory(evidence));
}

std::string at(const Code& place) {
  return place.line != 0          ? " at " + place_of(place)
         : place.function.empty() ? ""
                                  : fmt::format(" in {}", place.function);
}

const ViewUse* costliest_view(const KernelEvidence& evidence, Cause cause) {
  const auto found =
      std::find_if(evidence.views.begin(), evidence.views.end(), [&](const ViewUse& view) {
        return view.cause == cause && view.share > 0.1 * evidence.share(cause);
      });
  return found != evidence.views.end() ? &*found : nullptr;
}

// As in: View "A" and 2 others.
std::string views_text(const KernelEvidence& evidence, Cause cause) {
  const ViewUse* first = costliest_view(evidence, cause);
  if (first == nullptr) return "memory of no known View";
  const auto count = static_cast<std::uint64_t>(std::count_if(
      evidence.views.begin(), evidence.views.end(),
      [&](const ViewUse& view) { return view.cause == cause && view.share >= 0.02; }));
  return fmt::format("View {}{}", advice::named(first->label),
                     count > 1 ? " and " + count_text(count - 1, "other") : "");
}

Judged too_short(const KernelEvidence& evidence) {
  constexpr Seconds shortest_worth_a_launch = 200ns;
  constexpr Seconds longest_start_of_a_team = 20us;
  const bool is_team = evidence.threads > 1 && !evidence.is_on_serial_backend;
  const Seconds waited = evidence.waiting * evidence.call;
  const bool mostly_starts = is_team && evidence.waiting >= 0.4 && waited < longest_start_of_a_team;
  if (evidence.call > shortest_worth_a_launch && !mostly_starts) return std::nullopt;
  return KernelVerdict{
      KernelLimit::launch,
      is_team ? fmt::format(
                    "A call takes only {}, and its threads spend {} of that starting and stopping.",
                    time_text(evidence.call), share_text(evidence.waiting))
              : fmt::format("A call takes only {}, which is about what a launch costs.",
                            time_text(evidence.call)),
      "Give each launch more work: move the loop around it into the kernel, as with an "
      "MDRangePolicy, or fuse it with its neighbours.",
      1};
}

Judged idle_threads(const KernelEvidence& evidence) {
  // While threads wait for the slowest, that one works. If none does, one has lost its CPU.
  const double threads_at_work = (1 - evidence.waiting) * evidence.threads;
  if (evidence.waiting < least_waiting || threads_at_work < 0.75) return std::nullopt;
  const double gain = std::min(1.5 * evidence.waiting, 1.0);
  if (evidence.threads_without_work < 0.5 * evidence.waiting * evidence.threads) {
    return KernelVerdict{
        KernelLimit::imbalance,
        fmt::format("Its {} threads wait for the slowest for {} of their time.", evidence.threads,
                    share_text(evidence.waiting)),
        "Share the work out evenly, or give the policy Kokkos::Schedule<Kokkos::Dynamic>.", gain};
  }
  return KernelVerdict{
      KernelLimit::parallelism,
      fmt::format("{} of its {} threads {} no work at all.", evidence.threads_without_work,
                  evidence.threads, evidence.threads_without_work == 1 ? "has" : "have"),
      evidence.is_on_serial_backend
          ? "It runs on Kokkos::Serial. Launch it on the default execution space."
          : "Give the policy more indices: take in the inner loops with an MDRangePolicy, or "
            "with a TeamPolicy and a TeamThreadRange.",
      gain};
}

Judged too_little_seen(const KernelEvidence& evidence) {
  if (evidence.samples >= least_samples) return std::nullopt;
  return KernelVerdict{KernelLimit::unknown,
                       fmt::format("It has only {}.", count_text(evidence.samples, "sample")),
                       "Run it for longer, or raise --sample-hz.", std::nullopt};
}

Judged fresh_pages(const KernelEvidence& evidence) {
  if (evidence.share(Cause::system) < 0.4) return std::nullopt;
  const std::string reason = fmt::format(
      "{} of its work is the operating system's, which is usual where memory is touched for the "
      "first time.",
      share_text(evidence.share(Cause::system)));
  const Judged idle = idle_threads(evidence);
  if (!idle || idle->limit != KernelLimit::parallelism) {
    return KernelVerdict{KernelLimit::unknown, reason,
                         "If its Views are allocated again and again, allocate them once.",
                         std::nullopt};
  }
  return KernelVerdict{KernelLimit::parallelism, idle->reason + " " + reason,
                       "Allocate the View only once, and with Kokkos::WithoutInitializing, so that "
                       "the threads of a later kernel share out its pages.",
                       1};
}

// A rate far above the measured one says that the footprint is wrong.
bool is_near(double rate, std::optional<double> bandwidth, double least_ratio, double most_ratio) {
  return bandwidth && rate >= least_ratio * *bandwidth && rate <= most_ratio * *bandwidth;
}

KernelVerdict at_memory_speed(const KernelEvidence& evidence, const std::string& limit) {
  return {KernelLimit::bandwidth,
          fmt::format(
              "{}: a call moves {} at {}, and this machine reaches {}.",
              is_near(evidence.bytes_per_s(), evidence.cold_bandwidth, at_bandwidth, HUGE_VAL)
                  ? "It is already at the memory's speed"
                  : "It does little but wait for memory",
              rough_size_text(evidence.footprint.bytes), speed_text(evidence.bytes_per_s()), limit),
          "Only moving fewer bytes gains more: fuse it with a kernel that uses the same Views, or "
          "store narrower types.",
          room_above_memory(evidence, 1.25)};
}

Judged saturated(const KernelEvidence& evidence) {
  // A sum that waits for itself would look the same, but writes nothing.
  const bool only_waits = evidence.share(Cause::contiguous) >= 0.8 &&
                          evidence.footprint.written > 0 &&
                          is_beyond_own_caches(evidence.footprint.bytes, evidence);
  if (!is_near(evidence.bytes_per_s(), evidence.bandwidth,
               only_waits ? at_busy_bandwidth : at_bandwidth, 3))
    return std::nullopt;
  return at_memory_speed(evidence, speed_text(evidence.bandwidth.value_or(0)) + " for that size");
}

KernelVerdict verdict_on_stride(const KernelEvidence& evidence, const std::string& share) {
  constexpr std::uint64_t largest_record = 256;
  const ViewUse* view = costliest_view(evidence, Cause::strided);
  const std::uint64_t stride = view != nullptr ? view->stride_bytes : 0;
  return {KernelLimit::stride,
          fmt::format("{} of its time waits for {}, {} with a stride{}{}.", share,
                      views_text(evidence, Cause::strided),
                      view != nullptr && view->is_written ? "written" : "read",
                      stride != 0 ? " of " + size_text(stride) : "",
                      at(view != nullptr ? view->place : evidence.place(Cause::strided))),
          fmt::format("Use the other layout, or swap the loops: the innermost must run over the "
                      "last index with "
                      "LayoutRight, and over the first with LayoutLeft.{}",
                      stride != 0 && stride <= largest_record
                          ? " If the View holds records, give each field a View of its own."
                          : ""),
          {}};
}

KernelVerdict verdict_on(Cause cause, const KernelEvidence& evidence) {
  const std::string share = share_text(evidence.share(cause));
  const ViewUse* view = costliest_view(evidence, cause);
  const std::string place = at(view != nullptr ? view->place : evidence.place(cause));
  switch (cause) {
    case Cause::strided: return verdict_on_stride(evidence, share);
    case Cause::gather:
      return {KernelLimit::gather,
              fmt::format("{} of its time waits for {}, {} through an index{}.", share,
                          views_text(evidence, cause),
                          view != nullptr && view->is_written ? "written" : "read", place),
              "Reorder the data so that neighbours in the loop are neighbours in memory, as "
              "Kokkos::BinSort "
              "can. If a value is fetched several times, fetch it once.",
              {}};
    case Cause::atomics:
      return {
          KernelLimit::atomics,
          fmt::format("{} of its time goes to atomic updates{}{}.", share,
                      view != nullptr ? " of " + views_text(evidence, cause) : "", place),
          "Use parallel_reduce for one result and a ScatterView for many, or let each index gather "
          "what belongs to it.",
          {}};
    case Cause::divides:
      return {
          KernelLimit::divides,
          fmt::format("{} of its time goes to divides and square roots{}.", share, place),
          "Multiply by a reciprocal that is computed once, or put terms over a common denominator.",
          {}};
    default:
      return {KernelLimit::library_math,
              fmt::format("{} of its time is in the mathematics library{}{}{}.", share,
                          evidence.math_function.empty()
                              ? ""
                              : fmt::format(", mostly {}", evidence.math_function),
                          place.empty() ? "" : ", called", place),
              "Compute what repeats outside the loop or keep it in a View, and write small powers "
              "as products.",
              {}};
  }
}

Judged dominant_cause(const KernelEvidence& evidence) {
  constexpr std::array causes{Cause::atomics, Cause::library_math, Cause::divides, Cause::strided,
                              Cause::gather};
  const Cause cause = *std::max_element(causes.begin(), causes.end(), [&](Cause a, Cause b) {
    return evidence.share(a) < evidence.share(b);
  });
  const double share = evidence.share(cause);
  // A core that completes so many instructions is not waiting for memory.
  const bool is_ruled_out = cause <= Cause::gather && evidence.instructions_per_cycle > 3.0;
  if (share - error_of(share, evidence) < least_cause_share || is_ruled_out) return std::nullopt;
  KernelVerdict verdict = verdict_on(cause, evidence);
  verdict.most_gain = most_gain_from(cause, evidence);
  return verdict;
}

Judged unseen(const KernelEvidence& evidence) {
  if (evidence.share(Cause::unseen) < least_cause_share) return std::nullopt;
  return KernelVerdict{
      KernelLimit::unknown,
      fmt::format("{} of its time is in code that could not be decoded{}.",
                  share_text(evidence.share(Cause::unseen)), at(evidence.place(Cause::unseen))),
      explain::can_decode()
          ? "quern decodes only x86-64, in functions that have a symbol."
          : "quern decodes only x86-64, and this build lacks Zydis, which does that.",
      std::nullopt};
}

// Other kernels push its Views out of the cache between its calls.
Judged saturated_when_cold(const KernelEvidence& evidence) {
  if (evidence.share(Cause::contiguous) < 0.5 ||
      !is_near(evidence.bytes_per_s(), evidence.cold_bandwidth, at_bandwidth, 1.5))
    return std::nullopt;
  return at_memory_speed(evidence, speed_text(evidence.cold_bandwidth.value_or(0)) +
                                       " when it goes through all the program's Views");
}

Judged bound_by_instructions(const KernelEvidence& evidence) {
  // An instruction that both loads and computes is slow for either reason. Only the rate tells.
  const double most_rate = evidence.footprint.most_bytes / evidence.call.count();
  const double idle_below = is_beyond_own_caches(evidence.footprint.most_bytes, evidence)
                                ? below_memory_bandwidth
                                : below_cache_bandwidth;
  const bool is_memory_idle =
      most_rate > 0 && evidence.bandwidth && most_rate < idle_below * *evidence.bandwidth;
  const double own = evidence.share(Cause::arithmetic) + evidence.share(Cause::divides);
  const double share = own + (is_memory_idle ? evidence.share(Cause::contiguous) : 0);
  const bool misses_cache =
      evidence.misses_per_thousand > 20.0 && evidence.instructions_per_cycle < 1.0;
  if (share < 0.5 || !evidence.vectorised || misses_cache) return std::nullopt;
  // Plain moves are slow by their number only in a scalar loop within the caches, and arithmetic
  // also waits for what comes from memory.
  const bool streams = is_beyond_own_caches(evidence.footprint.most_bytes, evidence) &&
                       evidence.footprint.written > 0;
  if ((own < least_cause_share && (streams || *evidence.vectorised >= 0.5)) ||
      (streams &&
       is_near(evidence.bytes_per_s(), evidence.bandwidth, below_cache_bandwidth, HUGE_VAL)))
    return std::nullopt;
  const std::string place =
      at(evidence.place(own >= share / 2 ? Cause::arithmetic : Cause::contiguous));
  if (*evidence.vectorised >= 0.5) {
    return KernelVerdict{
        KernelLimit::compute,
        fmt::format("{} of its time goes to arithmetic{}, which already uses {}-bit vectors.",
                    share_text(share), place, evidence.vector_bits),
        fmt::format(
            "Do fewer operations: reuse what is computed twice, or use float where it suffices.{}",
            evidence.vector_bits == 128
                ? " With -march=native or Kokkos_ARCH_NATIVE the vectors may be wider."
                : ""),
        room_above_memory(evidence)};
  }
  return KernelVerdict{KernelLimit::scalar,
                       fmt::format("{} of its time goes to arithmetic on one number at a time{}: "
                                   "its hot loop is not vectorised.",
                                   share_text(share), place),
                       "Build with -O3 -march=native, and keep branches, calls and dependent sums "
                       "out of the innermost "
                       "loop. Where the compiler still refuses, use Kokkos::Experimental::simd.",
                       room_above_memory(evidence)};
}

KernelVerdict undecided(const KernelEvidence& evidence) {
  const auto* const greatest = std::max_element(evidence.shares.begin(), evidence.shares.end());
  const auto cause = static_cast<Cause>(greatest - evidence.shares.begin());
  return {KernelLimit::unknown,
          fmt::format("No one cause is clear. The greatest is {}, with {} of its time{}.",
                      name_of(cause), share_text(*greatest), at(evidence.place(cause))),
          evidence.bandwidth
              ? "Its hot lines may say more."
              : "The host's bandwidth was not measured. For that, quern run must itself run on a "
                "host of the job, as in srun quern run --explain.",
          std::nullopt};
}

}  // namespace

KernelVerdict judge(const KernelEvidence& evidence) {
  for (const auto rule : {too_short, too_little_seen, fresh_pages, idle_threads, saturated,
                          dominant_cause, unseen, saturated_when_cold, bound_by_instructions}) {
    if (Judged verdict = rule(evidence)) return std::move(*verdict);
  }
  return undecided(evidence);
}

}  // namespace quern::analysis

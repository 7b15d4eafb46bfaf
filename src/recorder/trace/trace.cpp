// SPDX-License-Identifier: Apache-2.0
#include "recorder/trace/trace.hpp"

#include <algorithm>

namespace quern::recorder::trace {
namespace {

using std::chrono::microseconds;

Ticks ticks_of(microseconds time, const format::Header& header) {
  constexpr Ticks longest = format::never / 4;
  const __uint128_t ticks =
      static_cast<__uint128_t>(time.count()) * header.ticks_per_second / 1'000'000;
  return static_cast<Ticks>(std::min<__uint128_t>(ticks, longest));
}

Ticks moment_of(microseconds time, const format::Header& header) {
  return header.started_at + ticks_of(time, header);
}

format::Trace& append_block(const TraceSettings& settings, Profile& profile) {
  const format::Header& header = profile.header();
  format::Trace blank{};
  // Snapshots are for network file systems, where each write is dear.
  blank.chunk_bytes = header.storage == format::Storage::snapshot ? 256U << 10U : 64U << 10U;
  blank.is_ring = settings.ring.has_value();
  blank.is_filtered = !settings.include.empty() || !settings.exclude.empty();
  blank.awaits_match = blank.is_filtered;
  blank.awaits_region = settings.region.has_value();
  blank.follows_threads = settings.follows_threads;
  blank.from = format::never;
  blank.until = settings.time.last ? moment_of(*settings.time.last, header) : format::never;
  // A mapping's first bytes are reserved when it opens, so this cannot fail.
  return *profile.append(blank, Priority::essential);
}

}  // namespace

Trace::Trace(const TraceSettings& settings, Profile& profile, const Destination& destination,
             const Clock& clock)
    : settings_(settings),
      profile_(profile),
      clock_(clock),
      block_(append_block(settings, profile)),
      earliest_(moment_of(settings.time.first.value_or(microseconds{}), profile.header())),
      file_(block_, destination, settings.max_bytes / block_.chunk_bytes,
            settings.ring ? std::optional(ticks_of(*settings.ring, profile.header()))
                          : std::nullopt) {
  if (!settings.instances.first) store(block_.from, earliest_);
}

bool Trace::count_instance(Ticks now) {
  const std::uint64_t instance = ++instances_;
  if (instance == 1) store(block_.awaits_region, 0);
  if (instance == settings_.instances.first) store(block_.from, std::max(now, earliest_));
  return instance == settings_.instances.last;
}

void Trace::close_window(Ticks now) {
  Ticks until = load(block_.until);
  while (now < until && !__atomic_compare_exchange_n(&block_.until, &until, now, true,
                                                     __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
}

bool Trace::save(format::Chunk& chunk, Ticks now) {
  store(profile_.header().ticks_per_second, clock_.measure_ticks_per_second());
  const format::TraceStop stop = file_.save(chunk, now);
  if (stop == format::TraceStop::none) return true;
  if (stopped_.exchange(true)) return false;
  // Other threads went on meanwhile, so the count and the window's end are taken together.
  const std::uint64_t calls = profile_.count_calls();
  close_window(clock_.now());
  store(block_.calls_at_stop, calls);
  store(block_.stop, stop);
  return false;
}

}  // namespace quern::recorder::trace

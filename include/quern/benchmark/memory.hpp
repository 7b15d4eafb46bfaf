// SPDX-License-Identifier: Apache-2.0
// The memory of the default execution space: how fast it copies, and how to empty its caches.
#pragma once

#include <benchmark/benchmark.h>

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace quern::detail {

inline constexpr bool runs_on_host =
    Kokkos::SpaceAccessibility<Kokkos::DefaultExecutionSpace, Kokkos::HostSpace>::accessible;

using Words = Kokkos::View<std::uint64_t*>;

/// Twice what the caches hold. Kokkos does not know a device's, so that gets the most.
inline std::size_t words_beyond_the_caches() {
  constexpr std::size_t least_bytes = std::size_t{32} << 20U;
  constexpr std::size_t most_bytes = std::size_t{512} << 20U;
  const benchmark::CPUInfo& processor = benchmark::CPUInfo::Get();
  std::size_t bytes = 0;
  for (const auto& cache : processor.caches) {
    const int copies = std::max(processor.num_cpus / std::max(cache.num_sharing, 1), 1);
    bytes += static_cast<std::size_t>(cache.size) * static_cast<std::size_t>(copies);
  }
  const bool is_known = runs_on_host && bytes > 0;
  return (is_known ? std::clamp(2 * bytes, least_bytes, most_bytes) : most_bytes) /
         sizeof(std::uint64_t);
}

struct CopyWords {
  Words from;
  Words to;
  KOKKOS_FUNCTION void operator()(std::size_t index) const { to(index) = from(index); }
};

/// Bytes read plus bytes written, as STREAM counts them, in the best pass. The passes also bring a
/// GPU's clocks up.
inline double measure_copy_gb_s() {
  constexpr double least_seconds = 0.1;
  const std::size_t length = words_beyond_the_caches();
  const CopyWords copy{Words("quern: copied from", length), Words("quern: copied to", length)};
  double best = 0;
  const Kokkos::Timer whole;
  for (int pass = 0; pass < 3 || whole.seconds() < least_seconds; ++pass) {
    Kokkos::fence();
    const Kokkos::Timer timer;
    Kokkos::parallel_for("quern: copy bandwidth", length, copy);
    Kokkos::fence();
    best = std::max(best,
                    2e-9 * static_cast<double>(length * sizeof(std::uint64_t)) / timer.seconds());
  }
  return best;
}

/// It only reads: lines that it had written would go back to memory in the timed call.
struct CacheFlusher {
  Words words{"quern: cache flush", words_beyond_the_caches()};

  KOKKOS_FUNCTION void operator()(std::size_t index, std::uint64_t& sum) const {
    sum += words(index);
  }

  void flush() const {
    std::uint64_t sum = 0;
    Kokkos::parallel_reduce("quern: cache flush", words.size(), *this, sum);
    benchmark::DoNotOptimize(sum);
  }
};

}  // namespace quern::detail

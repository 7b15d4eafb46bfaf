// SPDX-License-Identifier: Apache-2.0
// What the environment asks of the recorder.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "format/trace.hpp"
#include "host/job.hpp"
#include "options/values.hpp"

namespace quern::recorder {

struct TraceSettings {
  std::size_t max_bytes = 0;
  std::optional<std::chrono::microseconds> ring;
  options::Range<std::chrono::microseconds> time;
  std::optional<std::string> region;
  options::Range<std::uint32_t> instances;  ///< of that region
  std::vector<std::string> include;
  std::vector<std::string> exclude;
  bool follows_threads = false;
};

/// The first two fence what cannot be traced.
enum class GpuTiming : std::uint8_t { automatic, trace, fence, launch };

struct Settings {
  std::string output;  ///< empty for a new run with the default name
  std::string spool;   ///< empty if the launcher made none
  std::string run_id;  ///< empty without a launcher
  std::optional<format::Storage> storage;
  std::chrono::milliseconds snapshot_window{};
  bool is_window_chosen = false;  ///< by the user
  std::size_t max_profile_bytes = 0;
  std::optional<TraceSettings> trace;
  bool samples = false;
  std::optional<std::uint32_t> sample_hz;
  bool explains = false;
  bool reads_counters = false;
  bool is_causal = false;
  bool is_for_site = false;  ///< so nothing is fenced
  bool prefer_cycle_counter = true;
  GpuTiming gpu = GpuTiming::automatic;
  std::chrono::seconds fence_limit{};
  std::string tracer_path;                 ///< of the vendor's library; empty to search for it
  std::string forward_to;                  ///< empty for none
  std::optional<std::uint32_t> execution;  ///< only under the launcher
  std::optional<host::JobPlace> job;

  /// The most that the profile's mapping must hold.
  [[nodiscard]] std::size_t mapping_bytes() const {
    return max_profile_bytes + (trace ? format::max_live_chunk_bytes : 0);
  }
};

/// A bad value gives a warning and the default.
Settings read_settings();

/// It is silent, and may be called before any constructor has run.
GpuTiming read_gpu_timing();

/// Whether to record from the start of any process, and not from a first event. It is silent.
bool records_bystanders();

}  // namespace quern::recorder

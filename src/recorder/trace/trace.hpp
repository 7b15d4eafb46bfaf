// SPDX-License-Identifier: Apache-2.0
// What the threads of a traced process share: the window, and the file for their full chunks.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "format/trace.hpp"
#include "recorder/clock.hpp"
#include "recorder/profile.hpp"
#include "recorder/settings.hpp"
#include "recorder/trace/chunk_file.hpp"

namespace quern::recorder::trace {

class Trace {
 public:
  /// For a profile that has only its header.
  Trace(const TraceSettings& settings, Profile& profile, const Destination& destination,
        const Clock& clock);

  [[nodiscard]] const TraceSettings& settings() const { return settings_; }
  [[nodiscard]] const Clock& clock() const { return clock_; }

  /// Any thread may move the ends of its window.
  [[nodiscard]] const format::Trace& block() const { return block_; }

  /// Counts the start of an instance of the window's region. Returns whether it is the last one.
  bool count_instance(Ticks now);
  void close_window(Ticks now);

  void note_match() {
    if (__atomic_load_n(&block_.awaits_match, __ATOMIC_RELAXED) != 0) store(block_.awaits_match, 0);
  }

  /// Appends a full chunk to the file. Returns whether the trace goes on.
  bool save(format::Chunk& chunk, Ticks now);

 private:
  const TraceSettings& settings_;
  Profile& profile_;
  const Clock& clock_;
  format::Trace& block_;
  Ticks earliest_;
  std::atomic<std::uint64_t> instances_{0};
  std::atomic<bool> stopped_{false};
  ChunkFile file_;
};

/// Reads an end of the window.
inline Ticks load(const Ticks& moment) { return __atomic_load_n(&moment, __ATOMIC_RELAXED); }

}  // namespace quern::recorder::trace

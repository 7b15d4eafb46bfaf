// SPDX-License-Identifier: Apache-2.0
// The file of a trace's full chunks. It is written to and never mapped, so it takes no memory and
// is safe on any file system. It is made when the first chunk is full.
#pragma once

#include <cstddef>
#include <deque>
#include <mutex>
#include <optional>
#include <string>

#include "format/trace.hpp"
#include "recorder/clock.hpp"
#include "recorder/destination.hpp"

namespace quern::recorder::trace {

class ChunkFile {
 public:
  /// With `ring`, a chunk that is so old gives up its place, and at the limit so does the oldest.
  ChunkFile(format::Trace& block, const Destination& destination, std::size_t most_chunks,
            std::optional<Ticks> ring);

  /// Returns why the chunk could not be saved, if so. Any thread may call it.
  format::TraceStop save(format::Chunk& chunk, Ticks now);

 private:
  struct Slot {
    std::size_t index;
    Ticks filled_at;
  };

  format::TraceStop write(const format::Chunk& chunk, std::size_t index, bool grows);

  format::Trace& block_;
  std::string anchor_;  ///< exists for as long as the run does
  std::string path_;
  std::size_t most_chunks_;
  std::optional<Ticks> ring_;

  std::mutex mutex_;
  bool has_warned_ = false;
  std::deque<Slot> slots_;  ///< of a ring, oldest first
};

}  // namespace quern::recorder::trace

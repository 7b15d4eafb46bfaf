// SPDX-License-Identifier: Apache-2.0
#include "recorder/trace/chunk_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "format/run.hpp"
#include "host/disk_space.hpp"
#include "recorder/io.hpp"
#include "recorder/profile.hpp"
#include "recorder/spare_descriptor.hpp"
#include "recorder/warnings.hpp"

namespace quern::recorder::trace {

using format::TraceStop;

ChunkFile::ChunkFile(format::Trace& block, const Destination& destination, std::size_t most_chunks,
                     std::optional<Ticks> ring)
    : block_(block),
      anchor_(destination.shared_spool ? destination.directory : destination.path),
      path_(
          destination.path.substr(0, destination.path.rfind('.')).append(format::trace_extension)),
      most_chunks_(most_chunks),
      ring_(ring) {}

TraceStop ChunkFile::save(format::Chunk& chunk, Ticks now) {
  store(chunk.checksum, format::checksum_of_chunk(&chunk, chunk.block.bytes));
  const std::lock_guard lock(mutex_);
  TraceStop stop = TraceStop::size_limit;
  const bool has_stale_slot = !slots_.empty() && slots_.front().filled_at + *ring_ < now;
  if (!has_stale_slot && block_.file_chunks < most_chunks_)
    stop = write(chunk, block_.file_chunks, true);
  if (stop == TraceStop::none) {
    if (ring_) slots_.push_back({block_.file_chunks, now});
    store(block_.file_chunks, block_.file_chunks + 1);
  } else if (stop != TraceStop::write_failed && !slots_.empty()) {
    if (!has_stale_slot) store(block_.ring_is_short, 1);
    slots_.push_back({slots_.front().index, now});
    slots_.pop_front();
    stop = write(chunk, slots_.back().index, false);
  }
  return stop;
}

TraceStop ChunkFile::write(const format::Chunk& chunk, std::size_t index, bool grows) {
  // On a network, asking costs a message to each server. In between, the file at most doubles.
  constexpr std::size_t chunks_between_checks = 16;
  const bool checks = index < chunks_between_checks || index % chunks_between_checks == 0;
  if (grows && checks && !host::DiskSpace(anchor_).allows_trace((index + 1) * chunk.block.bytes))
    return TraceStop::disk_nearly_full;
  // Whoever deleted the run does not want it back.
  const bool creates = block_.file_chunks == 0 && access(anchor_.c_str(), F_OK) == 0;
  if (creates) unlink(path_.c_str());  // it may be a link to someone's file
  const int error = with_spare_descriptor([&] {
    File file(path_, creates ? O_WRONLY | O_CREAT | O_EXCL : O_WRONLY);
    const int failure = file.write_at(index * chunk.block.bytes,
                                      {reinterpret_cast<const char*>(&chunk), chunk.block.bytes});
    return failure != 0 ? failure : file.close();
  });
  if (error == 0) return TraceStop::none;
  if (!std::exchange(has_warned_, true)) warn(cannot_write(path_, error, "its trace stops here"));
  return TraceStop::write_failed;
}

}  // namespace quern::recorder::trace

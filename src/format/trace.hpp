// SPDX-License-Identifier: Apache-2.0
// The layout of a trace: chunks of records, each from one thread. The chunk that a thread is
// filling is a block of the profile, and so is as safe as the profile is. Full ones go to a file
// beside it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "format/profile.hpp"
#include "format/seal.hpp"

namespace quern::format {

/// What a profile may grow by to hold its threads' chunks.
inline constexpr std::size_t max_live_chunk_bytes = std::size_t{64} << 20U;

inline constexpr Ticks never = ~Ticks{0};

/// Why a trace ended before it was meant to.
enum class TraceStop : std::uint8_t { none, size_limit, disk_nearly_full, write_failed };

/// Says that the process was traced. It precedes the chunks.
struct Trace {
  static constexpr Tag tag = Tag::trace;
  BlockHeader block;
  std::uint32_t chunk_bytes;  ///< of each chunk, with its head
  TraceStop stop;
  std::uint8_t is_ring;  ///< so old chunks may have been overwritten
  std::uint8_t is_filtered;
  std::uint8_t unused;
  Ticks from;  ///< the window. Either end is `never` until it is known.
  Ticks until;
  std::uint64_t calls_at_stop;   ///< of all nodes. Those beyond it came after the stop.
  std::uint32_t file_chunks;     ///< how many the file has room for by now
  std::uint8_t awaits_match;     ///< no call has passed the filters yet
  std::uint8_t awaits_region;    ///< the window's region has not begun yet
  std::uint8_t ring_is_short;    ///< the size limit overwrote what was young enough to keep
  std::uint8_t follows_threads;  ///< it has their releases and acquires
};

/// `used_bytes` of records follow. A chunk can be read without those before it.
///
/// To begin its next chunk, a thread writes `sequence` last, and a snapshot copies it first.
struct Chunk {
  static constexpr Tag tag = Tag::chunk;
  BlockHeader block;
  std::uint64_t checksum;  ///< in the file only
  std::uint64_t sequence;  ///< counts the thread's chunks from 1
  Ticks started_at;
  Ref<Node> thread;
  std::uint32_t used_bytes;
};

static_assert(sizeof(Trace) == 48 && sizeof(Chunk) == 40, "stored runs depend on these layouts");

/// The checksum of a whole chunk of `bytes`.
inline std::uint64_t checksum_of_chunk(const void* chunk, std::size_t bytes) {
  constexpr std::size_t skipped = offsetof(Chunk, sequence);
  return checksum_of(static_cast<const char*>(chunk) + skipped, bytes - skipped);
}

// A record begins with a number, its head, which holds the ticks since the record before:
//
//   ticks << 1                           the innermost call ends
//   (ticks << width | block) << 1 | 1    a call of the node with that block number begins
//
// No block has the number zero. That stands for the kinds below, and is followed by a byte,
// `kind << 3 | count`, and by so many numbers. A reader skips a kind that it does not know.
enum class Record : std::uint8_t {
  width,       ///< bits. It is zero at the start of a chunk.
  leap,        ///< ticks, too many for a head
  resume,      ///< node. This call was open already; a chunk lists them first, outermost first.
  begin_with,  ///< node, and the bytes of a copy or the correlation of a launch
  end_of,      ///< node. It is not the innermost call.
  instant,     ///< node
  section,     ///< node, and for how long it had been running
  counter,     ///< counter, and the high and low halves of its value's bits
  allocate,    ///< View, bytes, and the bytes then alive in its space
  free,        ///< the same
  work,        ///< node, device, stream, start, duration, bytes, correlation; see `zigzag`
  pause,       ///< for how long the thread had been writing its last chunk
  level,       ///< space, and the bytes alive in it. As with `resume`, nothing happened.

  // These are about the MPI call that is open. A request is a serial number, or zero if the call
  // blocks. A message's number counts those of its communicator, peer and tag, or is zero.
  send,        ///< communicator, peer, tag, bytes, number, request
  receive,     ///< the same, numbered as they complete
  probe,       ///< the same, for a message that stays to be received
  post,        ///< request, of a receive
  complete,    ///< request, of a send or a collective
  collective,  ///< communicator, its number there, which one, root + 1, bytes, request

  sample,  ///< frame's offset, thread's id, moment; see `zigzag`

  // A thread goes on from an `acquire` only after the earlier releases of its object.
  release,  ///< object
  acquire,  ///< object, and for how long it had been waiting
  start,    ///< object. A new thread takes this one's place, and owes nothing to its past.
};

/// A head has room for fewer ticks than this.
inline constexpr Ticks head_tick_limit = Ticks{1} << 36U;

constexpr std::uint32_t block_number(std::uint32_t offset) { return offset / block_alignment; }

/// Work on a device, or a sample, is before or after the one before it, or the start of the chunk.
constexpr std::uint64_t zigzag(Ticks from, Ticks to) {
  return to >= from ? (to - from) << 1U : (from - to) << 1U | 1U;
}
constexpr Ticks unzigzag(Ticks from, std::uint64_t step) {
  return (step & 1U) == 0 ? from + (step >> 1U) : from - (step >> 1U);
}

// A number takes one to eight bytes. The low three bits of the first say how many more there are.
inline constexpr std::uint64_t max_number = ~std::uint64_t{0} >> 3U;

/// A correlation has three bits more than a number. A tracer may use them as a tag, so they are
/// folded in. Ids that count below 2^58 stay distinct, whatever their tag.
constexpr std::uint64_t number_of_correlation(std::uint64_t correlation) {
  return (correlation & max_number) ^ (correlation >> 61U << 58U);
}

struct CodedNumber {
  std::uint64_t bits;
  std::uint32_t bytes;
};

constexpr CodedNumber encode_number(std::uint64_t number) {
  const std::uint64_t bits = number << 3U;
  const std::uint32_t more = (63U ^ static_cast<std::uint32_t>(__builtin_clzll(bits | 1U))) / 8;
  return {bits | more, more + 1};
}

/// Reads eight bytes at `at`, and moves it past those that were the number's.
inline std::uint64_t decode_number(const char*& at) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, at, sizeof bits);
  const auto more = static_cast<unsigned>(bits & 7U);
  at += more + 1;
  return (bits & ~std::uint64_t{0} >> (56 - 8 * more)) >> 3U;
}

}  // namespace quern::format

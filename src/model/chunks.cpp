// SPDX-License-Identifier: Apache-2.0
#include "model/chunks.hpp"

#include <cstring>

#include "format/run.hpp"
#include "model/error.hpp"

namespace quern::model {
namespace {

constexpr std::size_t padding_bytes = 128;

}  // namespace

Chunks::Chunks(const Process& process)
    : trace_(*process.trace),
      path_(std::filesystem::path(process.file).replace_extension(format::trace_extension)) {
  // Only a thread's chunk in the profile shows that the chunks' size is true.
  if (trace_.threads.empty()) return;
  buffer_.resize(trace_.extent.chunk_bytes + padding_bytes);
  try {
    file_ = process.source.beside(path_.filename().string()).open();
  } catch (const UnreadableFile&) {
    // A short trace has none, and otherwise its chunks count as lost.
  }
  for (; load(slot_count_, sizeof(format::Chunk)); ++slot_count_)
    slots_[head().thread.offset][head().sequence] = slot_count_;
}

std::uint64_t Chunks::missing_from_ring() const {
  const format::Trace& extent = trace_.extent;
  return extent.is_ring != 0 && extent.file_chunks > slot_count_ ? extent.file_chunks - slot_count_
                                                                 : 0;
}

double Chunks::fraction_read() const {
  return static_cast<double>(read_count_) /
         static_cast<double>(slot_count_ + trace_.threads.size());
}

bool Chunks::load(std::size_t slot, std::size_t bytes) {
  return file_.read(slot * trace_.extent.chunk_bytes, buffer_.data(), bytes) == bytes;
}

format::Chunk Chunks::head() const {
  format::Chunk head{};
  std::memcpy(&head, buffer_.data(), sizeof head);
  return head;
}

// The file can be ahead of a snapshot of the profile, whose live chunk is then stale.
std::uint64_t Chunks::read(const Trace::Thread& thread, const Visit& visit) {
  const std::size_t bytes = trace_.extent.chunk_bytes;
  std::uint64_t latest = 0;
  std::uint64_t lost = 0;
  const auto visit_loaded = [&] {
    const format::Chunk chunk = head();
    if (chunk.sequence <= latest) return;
    if (latest != 0 || trace_.extent.is_ring == 0) lost += chunk.sequence - latest - 1;
    latest = chunk.sequence;
    if (chunk.used_bytes > bytes - sizeof chunk) {
      ++lost;
    } else {
      visit(chunk, std::string_view(buffer_).substr(sizeof chunk, chunk.used_bytes));
    }
  };

  thread.live_chunk.copy(buffer_.data(), sizeof(format::Chunk));
  const std::uint32_t root = head().thread.offset;
  for (const auto& [sequence, slot] : slots_[root]) {
    ++read_count_;
    // A running process may have put another chunk in the slot by now.
    if (load(slot, bytes) && head().checksum == format::checksum_of_chunk(buffer_.data(), bytes) &&
        head().thread.offset == root && head().sequence == sequence)
      visit_loaded();
  }
  ++read_count_;
  thread.live_chunk.copy(buffer_.data(), bytes);
  visit_loaded();
  return lost;
}

}  // namespace quern::model

// SPDX-License-Identifier: Apache-2.0
#include "recorder/profile.hpp"

#include <atomic>
#include <cstring>
#include <utility>

#include "format/affixes.hpp"
#include "recorder/warnings.hpp"
#include "secrets/masking.hpp"
#include "secrets/variables.hpp"

namespace quern::recorder {

using format::Ref;
using format::Text;

Profile::Profile(std::unique_ptr<Mapping> mapping, std::size_t limit_bytes,
                 const format::Header& header)
    : mapping_(std::move(mapping)), data_(mapping_->data()), limit_bytes_(limit_bytes) {
  // The magic comes last, so that a kill leaves a whole header or a blank one.
  auto* const written = new (data_) format::Header(header);
  std::atomic_signal_fence(std::memory_order_release);
  written->magic = format::magic;
}

format::Chunk* Profile::append_chunk(Ref<format::Node> thread, std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  const bool has_room = limit_bytes_ + chunk_bytes_ + bytes <= mapping_->capacity_bytes();
  // On a full disk it is the trace that must give way.
  constexpr std::size_t room_for_others = std::size_t{128} << 10U;
  if (!has_room || mapping_->reserve(header().used_bytes + bytes + room_for_others) != 0)
    return nullptr;
  auto* chunk = new (data_ + header().used_bytes)
      format::Chunk{{format::Tag::chunk, static_cast<std::uint32_t>(bytes)}, 0, 0, 0, thread, 0};
  chunk_bytes_ += bytes;
  store(header().used_bytes, header().used_bytes + bytes);
  return chunk;
}

void* Profile::append_block(format::Tag tag, const void* head, std::size_t head_bytes,
                            std::string_view tail, Priority priority) {
  constexpr std::size_t line = format::block_alignment;
  const std::size_t bytes = (head_bytes + tail.size() + line - 1) / line * line;
  const std::size_t start = header().used_bytes;
  const std::size_t limit = limit_bytes_ / static_cast<std::size_t>(Priority::essential) *
                            static_cast<std::size_t>(priority);
  if (start - chunk_bytes_ + bytes > limit) return nullptr;
  // While the file cannot grow, new labels are still counted together, in this room.
  const std::size_t room_for_totals = priority == Priority::essential ? 0 : 4096;
  if (const int error = mapping_->reserve(start + bytes + room_for_totals)) {
    if (std::exchange(has_failed_to_grow_, true)) return nullptr;
    count(format::Anomaly::write_failed);
    warn_cannot_write(mapping_->path(), error,
                      "until it can, new kernels, regions and Views lose their labels");
    return nullptr;
  }

  char* block = data_ + start;
  std::memcpy(block, head, head_bytes);
  new (block) format::BlockHeader{tag, static_cast<std::uint32_t>(bytes)};
  tail.copy(block + head_bytes, tail.size());
  store(header().used_bytes, start + bytes);
  return block;
}

template <typename Block>
Block* Profile::append_text(std::string_view text, Priority priority) {
  const Block head{{}, text.size()};
  return static_cast<Block*>(append_block(Block::tag, &head, sizeof head, text, priority));
}

Ref<Text> Profile::intern(std::string_view text, Priority priority) {
  const std::lock_guard lock(mutex_);
  if (const auto known = texts_.find(text); known != texts_.end()) {
    return ref_to(*(reinterpret_cast<const Text*>(known->data()) - 1));
  }
  const Text* block = append_text<Text>(text, priority);
  if (block == nullptr) return {};
  texts_.insert(this->text(ref_to(*block)));
  return ref_to(*block);
}

void Profile::declare(std::string_view key, std::string_view value) {
  std::string masked = secrets::metadata_without_secrets(key, value);
  if (secrets::may_hold_secrets(key)) masked = secrets::without_secret_variables(std::move(masked));
  const std::string fields = std::string(key).append(1, '\0').append(masked);
  const std::lock_guard lock(mutex_);
  // The recorder's own entries are few, and some say what the profile lacks.
  const Priority priority =
      format::starts_with(key, "quern.") ? Priority::leaf : Priority::new_label;
  if (append_text<format::Metadata>(fields, priority) == nullptr)
    count(format::Anomaly::event_dropped);
}

void Profile::remove_file() {
  const std::lock_guard lock(mutex_);
  mapping_->remove_file();
}

void Profile::count(format::Anomaly anomaly, Ref<Text> subject, std::uint64_t times) {
  format::AnomalyCount& entry = header().anomalies[static_cast<std::size_t>(anomaly)];
  if (__atomic_fetch_add(&entry.count, times, __ATOMIC_RELAXED) == 0) {
    store(entry.subject.offset, subject.offset);
  }
}

template <typename Visit>
void Profile::for_each_block(Visit visit) const {
  for (Ref<format::BlockHeader> ref{sizeof(format::Header)}; ref.offset < header().used_bytes;
       ref.offset += at(ref).bytes) {
    visit(ref.offset, at(ref));
  }
}

std::uint64_t Profile::count_calls() {
  const std::lock_guard lock(mutex_);
  std::uint64_t calls = 0;
  for_each_block([&](std::uint32_t offset, const format::BlockHeader& block) {
    if (block.tag != format::Tag::node) return;
    const format::Node& node = at(Ref<format::Node>{offset});
    if (node.kind != format::Kind::thread) calls += __atomic_load_n(&node.calls, __ATOMIC_RELAXED);
  });
  return calls;
}

void Profile::copy_to(host::Snapshot& snapshot) {
  const std::lock_guard lock(mutex_);
  snapshot.take(data_, header().used_bytes);
}

}  // namespace quern::recorder

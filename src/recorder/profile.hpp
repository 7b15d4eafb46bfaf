// SPDX-License-Identifier: Apache-2.0
// The profile that this process writes: it hands out blocks, interns labels and counts anomalies.
// Taking a block needs a lock; updating one is its owner's business and needs none.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <new>
#include <string>
#include <string_view>
#include <unordered_set>

#include "format/profile.hpp"
#include "format/trace.hpp"
#include "host/snapshot.hpp"
#include "recorder/mapping.hpp"

namespace quern::recorder {

template <typename T>
struct NonDeduced {
  using Type = T;
};

/// Writes a field of a block. A snapshot or a SIGKILL may come between any two of these, and sees
/// them whole and in order. On x86 this is a plain store.
template <typename T>
void store(T& field, typename NonDeduced<T>::Type value) {
  __atomic_store(&field, &value, __ATOMIC_RELEASE);
}

/// How much of the size limit a kind of block may fill, in twelfths. What matters more may fill
/// more, so a program that invents labels without end still has its totals counted.
enum class Priority : std::uint8_t {
  stack = 6,
  new_label = 8,
  sketch = 9,
  region = 10,
  leaf = 11,
  essential = 12,
};

class Profile {
 public:
  /// `mapping` is open and empty. What it holds beyond `limit_bytes` is for a trace's chunks.
  Profile(std::unique_ptr<Mapping> mapping, std::size_t limit_bytes, const format::Header& header);

  [[nodiscard]] format::Header& header() const { return at(format::Ref<format::Header>{0}); }
  /// Another thread may be refining it.
  [[nodiscard]] std::uint64_t ticks_per_second() const {
    return __atomic_load_n(&header().ticks_per_second, __ATOMIC_RELAXED);
  }
  [[nodiscard]] const Mapping& mapping() const { return *mapping_; }

  template <typename Block>
  [[nodiscard]] Block& at(format::Ref<Block> ref) const {
    return *reinterpret_cast<Block*>(data_ + ref.offset);
  }
  template <typename Block>
  [[nodiscard]] format::Ref<Block> ref_to(const Block& block) const {
    return {static_cast<std::uint32_t>(reinterpret_cast<const char*>(&block) - data_)};
  }
  [[nodiscard]] std::string_view text(format::Ref<format::Text> ref) const {
    return {data_ + ref.offset + sizeof(format::Text), at(ref).length};
  }

  /// Adds a copy of `block`. Returns null if there is no room.
  template <typename Block>
  Block* append(const Block& block, Priority priority) {
    const std::lock_guard lock(mutex_);
    return static_cast<Block*>(append_block(Block::tag, &block, sizeof block, {}, priority));
  }

  /// Adds an empty chunk of `bytes`, which takes no room from other blocks. Returns null if there
  /// is none for it.
  format::Chunk* append_chunk(format::Ref<format::Node> thread, std::size_t bytes);

  /// The one Text block with these bytes, or nothing if it is new and there is no room.
  format::Ref<format::Text> intern(std::string_view text, Priority priority = Priority::new_label);

  /// Leaves out what looks like a credential.
  void declare(std::string_view key, std::string_view value);

  /// The profile goes on in memory alone.
  void remove_file();

  void count(format::Anomaly anomaly, format::Ref<format::Text> subject = {},
             std::uint64_t times = 1);

  /// Of all nodes, as they are now.
  std::uint64_t count_calls();

  void copy_to(host::Snapshot& snapshot);

 private:
  void* append_block(format::Tag tag, const void* head, std::size_t head_bytes,
                     std::string_view tail, Priority priority);
  template <typename Block>
  Block* append_text(std::string_view text, Priority priority);
  template <typename Visit>
  void for_each_block(Visit visit) const;

  std::unique_ptr<Mapping> mapping_;
  char* data_;
  std::size_t limit_bytes_;
  std::size_t chunk_bytes_ = 0;  ///< of all chunks
  std::mutex mutex_;
  std::unordered_set<std::string_view> texts_;  ///< views into the mapping
  bool has_failed_to_grow_ = false;
};

}  // namespace quern::recorder

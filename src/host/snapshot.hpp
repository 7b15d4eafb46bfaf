// SPDX-License-Identifier: Apache-2.0
// Copies a live profile while its threads go on updating it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "format/profile.hpp"

namespace quern::host {

class Snapshot {
 public:
  /// Of a mapped profile, whose header has said that `used_bytes` are in use. A trace's chunks are
  /// read last, so that they hold every call that the copy counts.
  void take(const char* profile, std::size_t used_bytes) {
    source_ = reinterpret_cast<const std::uint64_t*>(profile);
    words_.resize(used_bytes / word_bytes);
    copy(0, sizeof(format::Header));
    std::vector<std::pair<std::size_t, std::size_t>> chunks;
    for (std::size_t at = sizeof(format::Header); at < used_bytes;) {
      copy(at, word_bytes);
      format::BlockHeader block{};
      std::memcpy(&block, &word(at), sizeof block);
      // Its program may have written over it.
      const bool is_sound = block.bytes != 0 && block.bytes % format::block_alignment == 0;
      const std::size_t bytes =
          std::min<std::size_t>(is_sound ? block.bytes : SIZE_MAX, used_bytes - at);
      if (block.tag == format::Tag::chunk) {
        chunks.emplace_back(at, bytes);
      } else {
        copy(at, bytes);
      }
      at += bytes;
    }
    for (const auto& [at, bytes] : chunks) copy(at, bytes);

    constexpr std::size_t seal = offsetof(format::Header, seal);
    if (word(used_field) != used_bytes || word(seal) != load(seal)) word(seal) = 0;
    word(used_field) = used_bytes;
  }

  /// Says where later calls are, unless the process has exited. Only a snapshot gets this entry, so
  /// a finished run does not name the user's temporary folder.
  void name_host_copy(std::string_view path) {
    if (path.empty() || word(offsetof(format::Header, exited_at)) != 0) return;
    constexpr std::size_t line = format::block_alignment;
    const std::string text = std::string(format::key::host_copy).append(1, '\0').append(path);
    const std::size_t size = (sizeof(format::Metadata) + text.size() + line - 1) / line * line;
    const format::Metadata entry{{format::Tag::metadata, static_cast<std::uint32_t>(size)},
                                 text.size()};
    const std::size_t start = bytes().size();
    words_.resize((start + size) / word_bytes);
    std::memcpy(&word(start), &entry, sizeof entry);
    text.copy(reinterpret_cast<char*>(&word(start)) + sizeof entry, text.size());
    word(used_field) = start + size;
  }

  [[nodiscard]] std::string_view bytes() const {
    return {reinterpret_cast<const char*>(words_.data()), words_.size() * word_bytes};
  }

 private:
  static constexpr std::size_t word_bytes = sizeof(std::uint64_t);
  static constexpr std::size_t used_field = offsetof(format::Header, used_bytes);

  std::uint64_t& word(std::size_t at) { return words_[at / word_bytes]; }
  [[nodiscard]] std::uint64_t load(std::size_t at) const {
    return __atomic_load_n(source_ + at / word_bytes, __ATOMIC_ACQUIRE);
  }
  void copy(std::size_t start, std::size_t bytes) {
    for (std::size_t at = start; at + word_bytes <= start + bytes; at += word_bytes)
      word(at) = load(at);
  }

  const std::uint64_t* source_ = nullptr;
  std::vector<std::uint64_t> words_;
};

}  // namespace quern::host

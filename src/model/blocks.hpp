// SPDX-License-Identifier: Apache-2.0
// What the readers of a profile's blocks share.
#pragma once

#include <algorithm>
#include <cstring>
#include <optional>
#include <string_view>
#include <vector>

#include "format/trace.hpp"

namespace quern::model {

template <typename Block>
Block copy_of(std::string_view bytes) {
  Block block{};
  std::memcpy(&block, bytes.data(), std::min(sizeof block, bytes.size()));
  return block;
}

/// What became of the blocks of one kind, by their offset.
template <typename Value>
class ByOffset {
 public:
  void add(std::uint32_t offset, Value value) {
    indices_.resize(format::block_number(offset));
    values_.push_back(value);
    indices_.push_back(static_cast<std::uint32_t>(values_.size()));
  }

  template <typename Block>
  [[nodiscard]] std::optional<Value> find(format::Ref<Block> ref) const {
    const std::size_t number = format::block_number(ref.offset);
    if (ref.offset % format::block_alignment != 0 || number >= indices_.size() ||
        indices_[number] == 0)
      return std::nullopt;
    return values_[indices_[number] - 1];
  }

 private:
  std::vector<std::uint32_t> indices_;
  std::vector<Value> values_;
};

}  // namespace quern::model

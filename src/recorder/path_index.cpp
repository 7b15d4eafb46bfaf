// SPDX-License-Identifier: Apache-2.0
#include "recorder/path_index.hpp"

#include <utility>

namespace quern::recorder {
namespace {

constexpr std::size_t first_slot_count = 1024;

// Missing the first slot costs as much as the rest of a launch, so a small table stays nearly
// empty. A large one misses the cache anyway.
constexpr std::size_t most_entries(std::size_t slot_count) {
  return slot_count / (slot_count < 65536 ? 64 : 16);
}

}  // namespace

PathIndex::PathIndex(char* profile)
    : profile_(profile), slots_(first_slot_count), mask_(first_slot_count - 1) {}

void PathIndex::insert(NodeRef node) {
  if (count_ >= most_entries(slots_.size())) {
    const auto old = std::exchange(slots_, std::vector<NodeRef>(slots_.size() * 2));
    mask_ = slots_.size() - 1;
    for (const NodeRef moved : old) {
      if (moved) place(moved);
    }
  }
  place(node);
  ++count_;
}

void PathIndex::place(NodeRef node) {
  std::size_t slot = slot_of(key_at(node), digest_of(label_at(node)));
  while (slots_[slot]) slot = (slot + 1) & mask_;
  slots_[slot] = node;
}

}  // namespace quern::recorder

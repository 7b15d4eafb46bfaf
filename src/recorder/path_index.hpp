// SPDX-License-Identifier: Apache-2.0
// Finds a call-tree node from its parent, its kind and the text of its label. This is the dearest
// step of the hot path. It costs the same in whatever order kernels are launched.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <tuple>
#include <vector>

#include "format/profile.hpp"
#include "recorder/label_chunk.hpp"

namespace quern::recorder {

// A macro, because GCC loses the hint when it passes through a function.
#define QUERN_UNLIKELY(condition) __builtin_expect(static_cast<bool>(condition), false)

using NodeRef = format::Ref<format::Node>;

/// What tells the children of a node apart, besides their labels.
struct Step {
  format::Kind kind;
  std::uint16_t detail = 0;
  std::uint8_t flags = 0;
};

/// An open-addressed table of node offsets. Keys and labels are compared in the profile itself.
class PathIndex {
 public:
  explicit PathIndex(char* profile);

  [[nodiscard]] char* profile() const { return profile_; }

  [[nodiscard]] NodeRef find(NodeRef parent, Step step, std::string_view label) const;

  /// The same for a C string, with the widest vectors that the processor has.
  [[nodiscard]] NodeRef find_string(NodeRef parent, Step step, const char* label) const {
    return finders_.of_string(*this, key_of(parent, step), label);
  }

  /// The same for a label that would be made of these C strings, with NULs between them.
  template <std::size_t count>
  [[nodiscard]] NodeRef find_fields(NodeRef parent, Step step,
                                    const std::array<const char*, count>& fields) const {
    return std::get<FieldsFinder<count>>(finders_.of_fields)(*this, key_of(parent, step), fields);
  }

  /// Looks in one slot only, which is nearly always the right one. Returns whether it was.
  [[gnu::always_inline]] bool try_find(NodeRef parent, Step step, const LabelChunk& label,
                                       NodeRef& found) const {
    const std::uint64_t key = key_of(parent, step);
    // An empty slot leads to the file's header, whose bytes match no key.
    found = slots_[slot_of(key, digest_of_sum(label.sum()))];
    return !QUERN_UNLIKELY(key_at(found) != key) &&
           !QUERN_UNLIKELY(!label.equals(node_at(found).label_head.data()));
  }

  void insert(NodeRef node);

 private:
  template <std::size_t count>
  using FieldsFinder = NodeRef (*)(const PathIndex&, std::uint64_t key,
                                   const std::array<const char*, count>&);
  struct Finders {
    NodeRef (*of_string)(const PathIndex&, std::uint64_t key, const char*);
    std::tuple<FieldsFinder<2>, FieldsFinder<4>> of_fields;
  };
  template <typename Vectors>
  struct Search;
  static Finders choose_finders();

  /// The bytes of a Node from `parent` to `detail`.
  static constexpr std::uint64_t key_of(NodeRef parent, Step step) {
    return parent.offset | std::uint64_t{static_cast<std::uint8_t>(step.kind)} << 32U |
           std::uint64_t{step.flags} << 40U | std::uint64_t{step.detail} << 48U;
  }

  [[nodiscard]] const format::Node& node_at(NodeRef node) const {
    return *reinterpret_cast<const format::Node*>(profile_ + node.offset);
  }

  [[nodiscard]] std::uint64_t key_at(NodeRef node) const {
    std::uint64_t key = 0;
    std::memcpy(&key, profile_ + node.offset + offsetof(format::Node, parent), sizeof key);
    return key;
  }

  [[nodiscard]] std::string_view label_at(NodeRef node) const {
    const char* text = profile_ + node_at(node).label.offset;
    return {text + sizeof(format::Text), reinterpret_cast<const format::Text*>(text)->length};
  }

  [[nodiscard]] std::size_t slot_of(std::uint64_t key, std::uint64_t digest) const {
    return (key + digest) * 0x9E3779B97F4A7C15U >> 39U & mask_;
  }

  void place(NodeRef node);

  char* profile_;
  std::size_t mask_;
  std::vector<NodeRef> slots_;
  Finders finders_ = choose_finders();
  std::size_t count_ = 0;
};

}  // namespace quern::recorder

// SPDX-License-Identifier: Apache-2.0
#include "recorder/path_index.hpp"

#include <algorithm>
#include <utility>

#include "recorder/label_vectors.hpp"

namespace quern::recorder {
namespace {

constexpr std::size_t first_slot_count = 1024;

// Missing the first slot costs as much as the rest of a launch, so a small table stays nearly
// empty. A large one misses the cache anyway.
constexpr std::size_t most_entries(std::size_t slot_count) {
  return slot_count / (slot_count < 65536 ? 64 : 16);
}

constexpr std::uint64_t with_field(std::uint64_t digest, std::uint64_t fields_digest) {
  return digest * 0xD1B54A32D192ED03U + fields_digest;
}

std::uint64_t digest_of(std::string_view label) {
  for (std::uint64_t digest = 0;;) {
    const std::string_view field = label.substr(0, label.find('\0'));
    digest = with_field(digest, digest_of_field(field));
    if (field.size() == label.size()) return digest;
    label.remove_prefix(field.size() + 1);
  }
}

}  // namespace

template <typename Vectors>
struct PathIndex::Search {
  template <std::size_t count>
  [[gnu::always_inline]] static NodeRef find(const PathIndex& index, std::uint64_t key,
                                             const std::array<const char*, count>& fields) {
    std::array<std::size_t, count> lengths{};
    std::size_t whole_length = count - 1;
    std::uint64_t digest = 0;
#pragma GCC unroll 4
    for (std::size_t field = 0; field < count; ++field) {
      const LabelScan scan = Vectors::scan(fields[field]);
      whole_length += lengths[field] = scan.length;
      digest = with_field(digest, scan.digest);
    }
    for (std::size_t slot = index.slot_of(key, digest);; slot = (slot + 1) & index.mask_) {
      const NodeRef node = index.slots_[slot];
      if (QUERN_UNLIKELY(!node)) return leave_with(node);
      if (QUERN_UNLIKELY(index.key_at(node) != key || index.label_at(node).size() != whole_length))
        continue;
      const char* stored = index.label_at(node).data();
      bool is_equal = true;
#pragma GCC unroll 4
      for (std::size_t field = 0; field < count; stored += lengths[field++] + 1)
        is_equal = is_equal && Vectors::equal(fields[field], stored,
                                              lengths[field] + (field + 1 < count ? 1 : 0));
      if (!QUERN_UNLIKELY(!is_equal)) return leave_with(node);
    }
  }

  [[gnu::always_inline]] static NodeRef leave_with(NodeRef node) {
    Vectors::leave();
    return node;
  }

  static Finders finders();
};

// Each width needs functions of its own, into which all the rest is inlined.
#define QUERN_DEFINE_FINDERS(Vectors, ...)                                                       \
  template <>                                                                                    \
  PathIndex::Finders PathIndex::Search<Vectors>::finders() {                                     \
    struct Inlined {                                                                             \
      [[gnu::flatten, __VA_ARGS__]] static NodeRef of_string(const PathIndex& index,             \
                                                             std::uint64_t key,                  \
                                                             const char* label) {                \
        return find<1>(index, key, {label});                                                     \
      }                                                                                          \
      [[gnu::flatten, __VA_ARGS__]] static NodeRef of_two(                                       \
          const PathIndex& index, std::uint64_t key, const std::array<const char*, 2>& fields) { \
        return find(index, key, fields);                                                         \
      }                                                                                          \
      [[gnu::flatten, __VA_ARGS__]] static NodeRef of_four(                                      \
          const PathIndex& index, std::uint64_t key, const std::array<const char*, 4>& fields) { \
        return find(index, key, fields);                                                         \
      }                                                                                          \
    };                                                                                           \
    return {Inlined::of_string, {Inlined::of_two, Inlined::of_four}};                            \
  }

QUERN_DEFINE_FINDERS(PlainVectors, gnu::hot)
#if defined(QUERN_HAS_AVX)
QUERN_DEFINE_FINDERS(Avx2, QUERN_AVX2)
QUERN_DEFINE_FINDERS(Avx512, QUERN_AVX512)
#elif defined(__aarch64__)
QUERN_DEFINE_FINDERS(Sve, gnu::hot)
#endif

PathIndex::Finders PathIndex::choose_finders() {
#if defined(QUERN_HAS_AVX)
  __builtin_cpu_init();  // the first event may come before the constructors
  if (Avx512::are_present()) return Search<Avx512>::finders();
  if (Avx2::are_present()) return Search<Avx2>::finders();
#elif defined(__aarch64__)
  if (Sve::are_present()) return Search<Sve>::finders();
#endif
  return Search<PlainVectors>::finders();
}

NodeRef PathIndex::find(NodeRef parent, Step step, std::string_view label) const {
  const std::uint64_t key = key_of(parent, step);
  for (std::size_t slot = slot_of(key, digest_of(label));; slot = (slot + 1) & mask_) {
    const NodeRef node = slots_[slot];
    if (!node || (key_at(node) == key && label_at(node) == label)) return node;
  }
}

PathIndex::PathIndex(char* profile)
    : profile_(profile), mask_(first_slot_count - 1), slots_(first_slot_count) {}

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

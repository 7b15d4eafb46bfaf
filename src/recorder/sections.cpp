// SPDX-License-Identifier: Apache-2.0
#include "recorder/sections.hpp"

namespace quern::recorder {

using format::Anomaly;
using format::Section;

std::uint32_t Sections::create(std::string_view text) {
  const auto label = profile_.intern(text.substr(0, format::max_label_bytes));
  const std::lock_guard lock(mutex_);
  if (label && spare_.empty() && next_id_ < capacity) {
    if (Section* section = profile_.append(Section{}, Priority::leaf)) {
      spare_.emplace_back(next_id_++, section);
    }
  }
  if (!label || spare_.empty()) {
    profile_.count(Anomaly::event_dropped);
    return unrecorded;
  }
  const auto [id, section] = spare_.back();
  spare_.pop_back();
  store(section->label.offset, label.offset);
  offsets_[id].store(profile_.ref_to(*section).offset, std::memory_order_release);
  return id;
}

Section* Sections::find(std::uint32_t id) {
  const format::Ref<Section> ref{id < capacity ? offsets_[id].load(std::memory_order_acquire) : 0};
  if (!ref && id != unrecorded) profile_.count(Anomaly::section_misuse);
  return ref ? &profile_.at(ref) : nullptr;
}

void Sections::start(std::uint32_t id, Ticks now) {
  Section* section = find(id);
  Ticks stopped = 0;
  if (section != nullptr && !__atomic_compare_exchange_n(&section->started_at, &stopped, now, false,
                                                         __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    profile_.count(Anomaly::section_misuse, section->label);
  }
}

void Sections::stop(std::uint32_t id, Ticks now, CallTree& tree) {
  Section* section = find(id);
  if (section == nullptr) return;
  if (const Ticks started_at = __atomic_exchange_n(&section->started_at, 0, __ATOMIC_RELAXED)) {
    tree.count_section(profile_.text(section->label), started_at, now);
  } else {
    profile_.count(Anomaly::section_misuse, section->label);
  }
}

void Sections::destroy(std::uint32_t id) {
  const std::lock_guard lock(mutex_);
  Section* section = find(id);
  if (section == nullptr) return;
  if (__atomic_exchange_n(&section->started_at, 0, __ATOMIC_RELAXED) != 0) {
    profile_.count(Anomaly::section_misuse, section->label);
  }
  offsets_[id].store(0, std::memory_order_relaxed);
  spare_.emplace_back(id, section);
}

}  // namespace quern::recorder

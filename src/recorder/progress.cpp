// SPDX-License-Identifier: Apache-2.0
#include "recorder/progress.hpp"

#include "recorder/entry.hpp"
#include "recorder/regions.hpp"

namespace quern::recorder {

format::Progress* ProgressPoints::find_or_add(format::PointKind kind, std::string_view label) {
  label = label.substr(0, format::max_label_bytes);
  const std::lock_guard lock(mutex_);
  if (const auto known = points_.find({kind, label}); known != points_.end()) return known->second;
  const format::Progress blank{{}, profile_.intern(label), kind, {}, 0, 0};
  format::Progress* point = blank.label ? profile_.append(blank, Priority::new_label) : nullptr;
  if (point == nullptr) profile_.count(format::Anomaly::event_dropped);
  return point != nullptr ? points_[{kind, profile_.text(blank.label)}] = point : nullptr;
}

void visit_point(format::PointKind kind, const char* label) noexcept {
  if (kind == format::PointKind::throughput) mark(label);
  record([=](Recording& recording, ThreadState& /*thread*/) {
    if (format::Progress* point = recording.points().find_or_add(kind, text_of(label)))
      __atomic_fetch_add(&point->visits, 1, __ATOMIC_RELAXED);
  });
}

}  // namespace quern::recorder

// SPDX-License-Identifier: Apache-2.0
// A process's progress points.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <string_view>

#include "format/causal.hpp"
#include "recorder/profile.hpp"

namespace quern::recorder {

class ProgressPoints {
 public:
  explicit ProgressPoints(Profile& profile) : profile_(profile) {}

  /// Returns null, and counts that, if there is no room.
  format::Progress* find_or_add(format::PointKind kind, std::string_view label);

  /// Whether the program itself has been given a count to write to, as coz.h does.
  std::atomic<bool> is_any_lent{false};

 private:
  Profile& profile_;
  std::mutex mutex_;
  std::map<std::pair<format::PointKind, std::string_view>, format::Progress*> points_;
};

/// For a source of events. A point of throughput is a mark too.
void visit_point(format::PointKind kind, const char* label) noexcept;

}  // namespace quern::recorder

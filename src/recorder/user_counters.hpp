// SPDX-License-Identifier: Apache-2.0
// The counters that one thread has set.
#pragma once

#include <string_view>
#include <unordered_map>

#include "recorder/profile.hpp"

namespace quern::recorder {

class UserCounters {
 public:
  explicit UserCounters(Profile& profile) : profile_(profile) {}

  /// Returns null if there is no room, or if the value is not finite. Both are counted as
  /// anomalies.
  const format::UserCounter* set(std::string_view label, double value, format::Ticks now);

 private:
  format::UserCounter* find_or_add(std::string_view label);

  Profile& profile_;
  std::unordered_map<std::string_view, format::UserCounter*> counters_;
};

}  // namespace quern::recorder

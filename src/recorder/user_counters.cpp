// SPDX-License-Identifier: Apache-2.0
#include "recorder/user_counters.hpp"

#include <cmath>

namespace quern::recorder {

format::UserCounter* UserCounters::find_or_add(std::string_view label) {
  if (const auto known = counters_.find(label); known != counters_.end()) return known->second;
  format::UserCounter blank{};
  blank.label = profile_.intern(label);
  format::UserCounter* counter = blank.label ? profile_.append(blank, Priority::leaf) : nullptr;
  if (counter != nullptr) counters_.emplace(profile_.text(blank.label), counter);
  return counter;
}

const format::UserCounter* UserCounters::set(std::string_view label, double value,
                                             format::Ticks now) {
  format::UserCounter* counter = find_or_add(label.substr(0, format::max_label_bytes));
  if (counter == nullptr) {
    profile_.count(format::Anomaly::event_dropped);
    return nullptr;
  }
  if (!std::isfinite(value)) {
    profile_.count(format::Anomaly::counter_not_finite, counter->label);
    return nullptr;
  }
  if (counter->count == 0 || value < counter->min) store(counter->min, value);
  if (counter->count == 0 || value > counter->max) store(counter->max, value);
  store(counter->sum, counter->sum + value);
  store(counter->last, value);
  store(counter->last_at, now);
  store(counter->count, counter->count + 1);
  return counter;
}

}  // namespace quern::recorder

// SPDX-License-Identifier: Apache-2.0
// Passes a thread's open calls on to another profiler, as nested ranges.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "recorder/path_index.hpp"
#include "recorder/profile.hpp"

namespace quern::recorder {

/// All vendors' annotations have this shape.
struct RangeSink {
  int (*push)(const char*);
  int (*pop)();
  void (*mark)(const char*);
};

/// For a value of --forward. Gives nothing for none, or after a warning if the library is missing.
std::optional<RangeSink> find_range_sink(std::string_view name);

class Forwarder {
 public:
  Forwarder(const RangeSink& sink, const Profile& profile) : sink_(sink), profile_(profile) {}

  /// Pops and pushes so that the ranges are the path to `current`. They then balance whatever the
  /// program's events do.
  void follow(NodeRef current);

  void mark(const char* label) const { sink_.mark(label); }

 private:
  void name_range(const format::Node& node);

  RangeSink sink_;
  const Profile& profile_;
  std::vector<NodeRef> pushed_;
  std::string name_;
};

}  // namespace quern::recorder

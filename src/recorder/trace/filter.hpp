// SPDX-License-Identifier: Apache-2.0
// Which nodes one thread traces. A node is judged once, by its label and its parent's verdict.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <string_view>

#include "recorder/path_index.hpp"
#include "recorder/profile.hpp"
#include "recorder/settings.hpp"

namespace quern::recorder::trace {

class Filter {
 public:
  enum class Verdict : std::uint8_t {
    unknown,
    included,
    unmatched,  ///< though something inside it may match
    excluded,
  };

  Filter(const TraceSettings& settings, const Profile& profile);

  /// For the hot path, which has no business with the window's region: that reads as unknown.
  [[nodiscard]] Verdict known_verdict(NodeRef node) const {
    return entries_ ? entry_of(node).for_hot_path : Verdict::included;
  }

  bool includes(NodeRef node);

  /// For what has a label but no node.
  bool includes(NodeRef parent, std::string_view label);

  /// Whether its instances open and close the window.
  bool is_window_region(NodeRef node);

 private:
  struct Entry {
    Verdict verdict;
    Verdict for_hot_path;
  };
  struct Free {
    void operator()(Entry* entries) const { std::free(entries); }
  };

  [[nodiscard]] Entry& entry_of(NodeRef node) const {
    return entries_.get()[format::block_number(node.offset)];
  }
  Entry judge(NodeRef node);
  [[nodiscard]] Verdict verdict_below(Verdict parent, std::string_view label,
                                      std::string_view kind = {}) const;

  const TraceSettings& settings_;
  const Profile& profile_;
  std::unique_ptr<Entry, Free> entries_;  ///< for each block; none if there is nothing to judge
};

}  // namespace quern::recorder::trace

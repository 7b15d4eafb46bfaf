// SPDX-License-Identifier: Apache-2.0
#include "recorder/regions.hpp"

#include "recorder/entry.hpp"

namespace quern::recorder {

using format::Kind;

void push_region(const char* label) noexcept {
  CallTree* tree = direct_tree();
  if (tree != nullptr && label != nullptr &&
      (tree->try_open_short({Kind::region}, label) || tree->try_open({Kind::region}, label))) {
    return;
  }
  if (try_open_watched({Kind::region}, label)) return;
  record([label](Recording& recording, Lane& lane) {
    if (const NodeRef node = lane.tree.child({Kind::region}, text_of(label))) {
      lane.tree.open(node, recording.now());
    }
  });
}

void pop_region() noexcept {
  CallTree* tree = direct_tree();
  Lane* watched = watched_lane();
  const Ticks now = tree != nullptr || watched != nullptr ? read_cycle_counter() : 0;
  if (tree != nullptr && tree->try_close_region(now)) return;
  if (watched != nullptr) {
    const NodeRef node = watched->tree.current();
    if (watched->tree.try_close_region(now)) return tell_of_end(*watched, node, now);
  }
  record([now](Recording& recording, Lane& lane) {
    lane.tree.close_innermost(Kind::region, now != 0 ? now : recording.now());
  });
}

void mark(const char* label) noexcept {
  record([label](Recording& recording, Lane& lane) {
    lane.tree.count_instant({Kind::mark}, text_of(label), recording.now());
    if (lane.forwarder) lane.forwarder->mark(label != nullptr ? label : "");
  });
}

}  // namespace quern::recorder

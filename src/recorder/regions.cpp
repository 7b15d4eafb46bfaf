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
  record([label](Recording& recording, ThreadState& thread) {
    if (const NodeRef node = thread.tree.child({Kind::region}, text_of(label))) {
      thread.tree.open(node, recording.now());
    }
  });
}

void pop_region() noexcept {
  CallTree* tree = direct_tree();
  ThreadState* watched = watched_state();
  const Ticks now = tree != nullptr || watched != nullptr ? read_cycle_counter() : 0;
  if (tree != nullptr && tree->try_close_region(now)) return;
  if (watched != nullptr) {
    const NodeRef node = watched->tree.current();
    if (watched->tree.try_close_region(now)) return tell_of_end(*watched, node, now);
  }
  record([now](Recording& recording, ThreadState& thread) {
    thread.tree.close_innermost(Kind::region, now != 0 ? now : recording.now());
  });
}

void mark(const char* label) noexcept {
  record([label](Recording& recording, ThreadState& thread) {
    thread.tree.count_instant({Kind::mark}, text_of(label), recording.now());
    if (thread.forwarder) thread.forwarder->mark(label != nullptr ? label : "");
  });
}

}  // namespace quern::recorder

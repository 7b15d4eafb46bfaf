// SPDX-License-Identifier: Apache-2.0
// The recorder's end of <quern/annotate.h>.
#include "quern/annotate.h"
#include "recorder/entry.hpp"
#include "recorder/regions.hpp"

QUERN_EXPORT void quern_annotate(int event, const char* name, double value) {
  using namespace quern::recorder;
  using quern::format::PointKind;
  switch (event) {
    case QUERN_DETAIL_PUSH: return push_region(name);
    case QUERN_DETAIL_POP: return pop_region();
    case QUERN_DETAIL_MARK: return mark(name);
    case QUERN_DETAIL_PROGRESS: return visit_point(PointKind::throughput, name);
    case QUERN_DETAIL_BEGIN: return visit_point(PointKind::begin, name);
    case QUERN_DETAIL_END: return visit_point(PointKind::end, name);
    case QUERN_DETAIL_COUNTER:
      return record([&](Recording& recording, ThreadState& thread) {
        const auto* counter = thread.counters.set(text_of(name), value, recording.now());
        if (counter != nullptr && thread.trace) thread.trace->counter(*counter);
      });
    default: return;  // from a newer header
  }
}

// SPDX-License-Identifier: Apache-2.0
// Kokkos' callbacks for regions, marks and sections.
#include "recorder/regions.hpp"

#include "recorder/entry.hpp"
#include "recorder/kokkos/callbacks.hpp"

namespace quern::recorder::kokkos {

QUERN_EXPORT void kokkosp_push_profile_region(const char* label) { push_region(label); }
QUERN_EXPORT void kokkosp_pop_profile_region() { pop_region(); }
QUERN_EXPORT void kokkosp_profile_event(const char* label) { mark(label); }

QUERN_EXPORT void kokkosp_create_profile_section(const char* label, std::uint32_t* id) {
  *id = Sections::unrecorded;
  record([&](Recording& recording, ThreadState& /*thread*/) {
    *id = recording.sections().create(text_of(label));
  });
}

QUERN_EXPORT void kokkosp_start_profile_section(std::uint32_t id) {
  record([id](Recording& recording, ThreadState& /*thread*/) {
    recording.sections().start(id, recording.now());
  });
}

QUERN_EXPORT void kokkosp_stop_profile_section(std::uint32_t id) {
  record([id](Recording& recording, ThreadState& thread) {
    recording.sections().stop(id, recording.now(), thread.tree);
  });
}

QUERN_EXPORT void kokkosp_destroy_profile_section(std::uint32_t id) {
  record([id](Recording& recording, ThreadState& /*thread*/) { recording.sections().destroy(id); });
}

}  // namespace quern::recorder::kokkos

// SPDX-License-Identifier: Apache-2.0
// Kokkos' callbacks for its start and its end.
#include "recorder/device/tracing.hpp"
#include "recorder/entry.hpp"
#include "recorder/kokkos/attach.hpp"
#include "recorder/kokkos/callback_table.hpp"
#include "recorder/kokkos/callbacks.hpp"
#include "recorder/kokkos/circumstances.hpp"
#include "recorder/kokkos/device_timing.hpp"
#include "recorder/kokkos/interface.hpp"
#include "recorder/mpi/attach.hpp"
#include "recorder/vendors.hpp"
#include "recorder/warnings.hpp"

namespace quern::recorder::kokkos {
namespace {

// Older releases give the mangled name of the type.
bool names_backend(std::string_view value, format::Backend backend) {
  const std::string name(format::name_of(backend));
  return value == name || value == "N6Kokkos" + std::to_string(name.size()) + name + "E";
}

}  // namespace

QUERN_EXPORT void kokkosp_init_library(int /*load_order*/, std::uint64_t /*interface_version*/,
                                       std::uint32_t /*device_count*/, void* /*devices*/) {
  record([](Recording& recording, ThreadState& /*thread*/) {
    recording.note_initialised();
    mpi::declare_unseen_mpi(recording);
    if (const char* tool = displaced_tool()) {
      recording.profile().declare(format::key::displaced_tool, tool);
    }
  });
}

QUERN_EXPORT void kokkosp_request_tool_settings(std::uint32_t /*count*/, ToolSettings* settings) {
  settings->requires_global_fencing = false;
}

QUERN_EXPORT void kokkosp_provide_tool_programming_interface(std::uint32_t /*count*/,
                                                             ToolProgrammingInterface interface) {
  set_fence_function(interface.fence);
  record([&](Recording& /*recording*/, ThreadState& /*thread*/) {
    watch_callbacks(loader::address_of(interface.fence));
  });
}

QUERN_EXPORT void kokkosp_declare_metadata(const char* key_text, const char* value_text) {
  const std::string_view key = text_of(key_text);
  const std::string_view value = text_of(value_text);
  record([&](Recording& recording, ThreadState& thread) {
    recording.profile().declare(key, value);
    if (key != format::key::default_device) return;
    declare_threads(recording.profile(), names_backend(value, format::Backend::openmp));
    // One rank speaks for all, which would otherwise read one file at once.
    if (recording.profile().header().rank <= 0) declare_build(recording.profile());
    // Starting a tracer takes a while, which should not be charged to the first kernel's region.
    for (const device::Vendor& vendor : vendors) {
      if (names_backend(value, vendor.backend))
        device::is_traced(vendor.backend, recording, thread);
    }
  });
}

QUERN_EXPORT void kokkosp_print_help(char* /*program*/) {
  record([](Recording& /*recording*/, ThreadState& /*thread*/) {
    warn("the recorder takes QUERN_* variables, not tool arguments; see quern run --help.");
  });
}

QUERN_EXPORT void kokkosp_finalize_library() {
  set_fence_function(nullptr);  // the back ends shut down next
  record([](Recording& recording, ThreadState& /*thread*/) {
    stop_watching_callbacks(recording);
    device::finish(recording);
    declare_cpu_wait(recording.profile());
    recording.note_finalised();
  });
}

}  // namespace quern::recorder::kokkos

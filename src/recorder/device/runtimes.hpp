// SPDX-License-Identifier: Apache-2.0
// The vendors' runtimes, as far as a fence needs them: how to wait for a device, and whether
// that is allowed. Waiting while a stream is captured into a graph would spoil the capture.
#pragma once

#include <optional>

#include "format/device.hpp"
#include "interop/words.hpp"
#include "recorder/loader/object.hpp"

namespace quern::recorder::device {

void attach_to_runtime(const loader::Object& library);

/// The device that a thread is using, in a form with which any thread can wait for it.
struct CurrentDevice {
  interop::Word handle;
  void* select;
  void* synchronise;

  [[nodiscard]] bool make_current() const;
  void wait() const;
};

/// Whether the program has loaded the runtime of `backend`, and quern knows it.
bool has_runtime(format::Backend backend);

/// Null unless the runtime's own library defines it.
void* find_in_runtime(format::Backend backend, const char* name);

/// Nothing if the calling thread has not used a device yet.
std::optional<CurrentDevice> current_device(format::Backend backend);

bool may_be_capturing();

/// While one lives, a capture that is about to begin waits for it.
class NoNewCapture {
 public:
  NoNewCapture();
  ~NoNewCapture();
  NoNewCapture(const NoNewCapture&) = delete;
  NoNewCapture& operator=(const NoNewCapture&) = delete;
};

}  // namespace quern::recorder::device

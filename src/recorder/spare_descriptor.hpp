// SPDX-License-Identifier: Apache-2.0
// Lets the recorder open a file while the program has used up its descriptors.
#pragma once

#include <cerrno>

namespace quern::recorder {

/// Calls `work` on a thread with a table of descriptors of its own, while this thread waits.
/// Returns what it returned, or EMFILE if there can be no such thread.
int call_with_own_descriptors(int (*work)(const void*), const void* argument);

/// `work` returns an errno or zero. After EMFILE it is called once more, where it can open a file
/// but has none of the program's, not even standard error. It must close what it opens.
template <typename Work>
int with_spare_descriptor(const Work& work) {
  const int error = work();
  if (error != EMFILE) return error;
  return call_with_own_descriptors(
      [](const void* erased) { return (*static_cast<const Work*>(erased))(); }, &work);
}

}  // namespace quern::recorder

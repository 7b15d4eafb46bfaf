// SPDX-License-Identifier: Apache-2.0
// Lets the recorder use a file whatever the program does with its own descriptors.
#pragma once

#include <cerrno>

namespace quern::recorder {

/// Calls `work` on a thread with a table of descriptors of its own, while this thread waits.
/// Returns what it returned, or EMFILE if there can be no such thread.
int call_with_own_descriptors(int (*work)(const void*), const void* argument);

/// Gives the calling thread a table that has none of the program's descriptors, from Linux
/// 5.9. Otherwise a program that closes all descriptors and opens a file could get this thread's
/// next write. Such a thread must not be the last to end, since `exit` would then run on it.
void leave_programs_descriptors();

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

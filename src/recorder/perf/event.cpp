// SPDX-License-Identifier: Apache-2.0
#include "recorder/perf/event.hpp"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "recorder/io.hpp"
#include "recorder/warnings.hpp"

namespace quern::recorder::perf {
namespace {

std::size_t page_bytes() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

}  // namespace

int open_event(perf_event_attr attributes, pid_t thread, int leader) {
  attributes.size = sizeof attributes;
  attributes.exclude_hv = 1;
  return static_cast<int>(
      syscall(SYS_perf_event_open, &attributes, thread, -1, leader, PERF_FLAG_FD_CLOEXEC));
}

HeldEvent::HeldEvent(int descriptor) {
  if (descriptor < 0) return;
  void* page = mmap(nullptr, page_bytes(), PROT_READ, MAP_SHARED, descriptor, 0);
  const int error = errno;
  if (page != MAP_FAILED) page_ = page;
  syscall(SYS_close, descriptor);  // close() would let the thread be cancelled
  errno = error;
}

HeldEvent::~HeldEvent() {
  if (page_ != nullptr) munmap(page_, page_bytes());
}

std::string explain_refusal(int error) {
  if (error == ENOENT || error == EOPNOTSUPP || error == ENODEV)
    return "this processor, or the virtual machine, does not offer them";
  if (error == EACCES || error == EPERM) {
    const long level =
        std::strtol(read_small_file("/proc/sys/kernel/perf_event_paranoid").c_str(), nullptr, 10);
    if (level > 2 && error == EACCES)
      return "kernel.perf_event_paranoid is " + std::to_string(level) +
             ", and an administrator would have to lower it to 2";
    return "a security policy, such as a container's, forbids perf_event_open";
  }
  return "perf_event_open failed: " + describe_error(error);
}

}  // namespace quern::recorder::perf

// SPDX-License-Identifier: Apache-2.0
// Lets a library that was built on a new system load on glibc 2.17. The linker sends its references
// to newer functions here, as `__wrap_NAME`: see portability.cmake.
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <ctime>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {

// The C++ runtime skips atomic operations while this is set.
char __wrap___libc_single_threaded = 0;

int __wrap_fstatat(int folder, const char* path, void* status, int flags) {
  return static_cast<int>(syscall(SYS_newfstatat, folder, path, status, flags));
}
int __wrap_stat(const char* path, void* status) {
  return __wrap_fstatat(AT_FDCWD, path, status, 0);
}
int __wrap_lstat(const char* path, void* status) {
  return __wrap_fstatat(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}
int __wrap_fstat(int file, void* status) {
  return static_cast<int>(syscall(SYS_fstat, file, status));
}

// From 2.38 on, the headers rename these, to accept binary numbers too.
long plain_strtol(const char*, char**, int) __asm__("strtol");
unsigned long plain_strtoul(const char*, char**, int) __asm__("strtoul");
long __wrap___isoc23_strtol(const char* text, char** end, int base) {
  return plain_strtol(text, end, base);
}
unsigned long __wrap___isoc23_strtoul(const char* text, char** end, int base) {
  return plain_strtoul(text, end, base);
}
[[gnu::alias("__wrap___isoc23_strtol")]] long __wrap___isoc23_strtoll(const char*, char**, int);
[[gnu::alias("__wrap___isoc23_strtoul")]] unsigned long __wrap___isoc23_strtoull(const char*,
                                                                                 char**, int);

[[gnu::weak, gnu::visibility("default")]] int __real_pthread_cond_clockwait(pthread_cond_t*,
                                                                            pthread_mutex_t*,
                                                                            clockid_t,
                                                                            const timespec*);

int __wrap_pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex,
                                  clockid_t clock, const timespec* until) {
  if (__real_pthread_cond_clockwait != nullptr)
    return __real_pthread_cond_clockwait(condition, mutex, clock, until);
  constexpr std::int64_t second = 1'000'000'000;
  const auto read = [](clockid_t which) {
    timespec now{};
    clock_gettime(which, &now);
    return now.tv_sec * second + now.tv_nsec;
  };
  const std::int64_t by_calendar =
      read(CLOCK_REALTIME) + (until->tv_sec * second + until->tv_nsec - read(clock));
  const timespec deadline{by_calendar / second, by_calendar % second};
  return pthread_cond_timedwait(condition, mutex, &deadline);
}

// The start of glibc's dl_find_object. The C++ runtime's unwinder reads only the last field.
struct FoundObject {
  std::uint64_t flags;
  std::uintptr_t begin;
  std::uintptr_t end;
  void* link_map;
  std::uintptr_t unwind_table;
};

int __wrap__dl_find_object(void* address, FoundObject* found) {
  *found = {0, reinterpret_cast<std::uintptr_t>(address), 0, nullptr, 0};
  const auto inspect = [](dl_phdr_info* object, std::size_t /*size*/, void* result) {
    auto& answer = *static_cast<FoundObject*>(result);
    bool holds_address = false;
    answer.unwind_table = 0;
    for (std::size_t index = 0; index < object->dlpi_phnum; ++index) {
      const auto& segment = object->dlpi_phdr[index];
      const std::uintptr_t begin = object->dlpi_addr + segment.p_vaddr;
      if (segment.p_type == PT_GNU_EH_FRAME) answer.unwind_table = begin;
      if (segment.p_type == PT_LOAD && answer.begin - begin < segment.p_memsz) holds_address = true;
    }
    return holds_address ? 1 : 0;
  };
  return dl_iterate_phdr(inspect, found) != 0 ? 0 : -1;
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

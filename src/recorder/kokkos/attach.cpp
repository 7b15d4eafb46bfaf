// SPDX-License-Identifier: Apache-2.0
#include "recorder/kokkos/attach.hpp"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <atomic>
#include <cstring>

#include "format/run.hpp"
#include "recorder/entry.hpp"
#include "recorder/io.hpp"

// Allocators and sanitizers call getenv while they start, before instrumented code can run.
#define QUERN_RUNS_EARLY __attribute__((no_sanitize("address", "thread", "undefined")))

namespace quern::recorder::kokkos {
namespace {

using Getenv = char* (*)(const char*);
Getenv next_getenv = nullptr;

// Looked up here and not on first use: dlsym may allocate, and an allocator may call getenv.
[[gnu::constructor]] void find_next_getenv() {
  __atomic_store_n(&next_getenv, reinterpret_cast<Getenv>(dlsym(RTLD_NEXT, "getenv")),
                   __ATOMIC_RELAXED);
}

// What follows `prefix` in `text`, or null.
QUERN_RUNS_EARLY const char* after(const char* prefix, const char* text) {
  for (; *prefix != '\0'; ++prefix, ++text) {
    if (*prefix != *text) return nullptr;
  }
  return text;
}

QUERN_RUNS_EARLY char* real_getenv(const char* name) {
  if (const Getenv next = __atomic_load_n(&next_getenv, __ATOMIC_RELAXED)) return next(name);
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const char* rest = after(name, *entry);
    if (rest != nullptr && *rest == '=') return const_cast<char*>(rest) + 1;
  }
  return nullptr;
}

char* own_path() {
  Dl_info info{};
  return dladdr(&next_getenv, &info) != 0 ? const_cast<char*>(info.dli_fname) : nullptr;
}

// The name that Kokkos asks for is one of its string literals. Among the others, releases from 3.7
// on have a flag that older ones lack. Searching other objects' data is no business of ASan's.
__attribute__((no_sanitize("address"))) bool holds_new_flag(const char* bytes, std::size_t size) {
  constexpr std::string_view flag = "--kokkos-tools-libs";
  for (std::size_t at = 0; at + flag.size() <= size; ++at) {
    std::size_t matched = 0;
    while (matched < flag.size() && bytes[at + matched] == flag.data()[matched]) ++matched;
    if (matched == flag.size()) return true;
  }
  return false;
}

bool is_asked_by_old_kokkos(const char* name) {
  enum Answer { keep_looking, old_kokkos, new_kokkos };
  const auto inspect = [](dl_phdr_info* object, std::size_t /*size*/, void* literal) -> int {
    for (std::size_t index = 0; index < object->dlpi_phnum; ++index) {
      const auto& segment = object->dlpi_phdr[index];
      const std::size_t offset =
          reinterpret_cast<std::uintptr_t>(literal) - (object->dlpi_addr + segment.p_vaddr);
      if (segment.p_type != PT_LOAD || offset >= segment.p_filesz) continue;
      // A segment may hold gigabytes of GPU code, and the flag is usually close by.
      const char* start = static_cast<const char*>(literal) - offset;
      const std::size_t near = offset - std::min<std::size_t>(offset, 65536);
      const bool is_new =
          holds_new_flag(start + near, segment.p_filesz - near) || holds_new_flag(start, offset);
      return is_new ? new_kokkos : old_kokkos;
    }
    return keep_looking;
  };
  return dl_iterate_phdr(inspect, const_cast<char*>(name)) == old_kokkos;
}

// Old Kokkos refuses to start if this flag and its variable differ.
bool command_line_names_a_tool() {
  const Entry keeps_errno;
  try {
    return read_small_file("/proc/self/cmdline").find("--kokkos-tools-library") !=
           std::string::npos;
  } catch (const std::bad_alloc&) {
    return true;
  }
}

std::atomic<bool> has_answered{false};

[[gnu::noinline]] char* answer_kokkos(const char* name) {
  const bool is_new_name = std::strcmp(name, format::kokkos_tools_variable) == 0;
  const bool is_old_name = std::strcmp(name, format::old_kokkos_tools_variable) == 0;
  if (!(is_new_name || is_old_name) || real_getenv(format::variable::execution) == nullptr) {
    return real_getenv(name);
  }
  has_answered = true;
  const bool loads = is_new_name || (is_asked_by_old_kokkos(name) && !command_line_names_a_tool());
  return loads ? own_path() : nullptr;
}

}  // namespace

const char* displaced_tool() {
  if (!has_answered) return nullptr;
  for (const char* name : {format::kokkos_tools_variable, format::old_kokkos_tools_variable}) {
    const char* tool = real_getenv(name);
    if (tool != nullptr && *tool != '\0' && std::strstr(tool, "libquern.so") == nullptr)
      return tool;
  }
  return nullptr;
}

// AddressSanitizer refuses to start behind a preloaded library. The launcher tells it otherwise in
// ASAN_OPTIONS, but a job script may overwrite that.
QUERN_EXPORT QUERN_RUNS_EARLY const char* __asan_default_options() {
  return "verify_asan_link_order=0";
}

QUERN_EXPORT QUERN_RUNS_EARLY char* getenv(const char* name) noexcept {
  return after("KOKKOS_", name) != nullptr ? answer_kokkos(name) : real_getenv(name);
}

}  // namespace quern::recorder::kokkos

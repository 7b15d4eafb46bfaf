// SPDX-License-Identifier: Apache-2.0
// Shows each object to the sources of events as it arrives: after the loader has bound its symbols,
// and before its constructors run.
//
// The start-up code of every program and library calls __gmon_start__, if anything defines it. That
// needs no wrapper around dlopen, which would change the paths that it searches.
#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>

#include "recorder/device/registration.hpp"
#include "recorder/device/runtimes.hpp"
#include "recorder/device/tracer_clients.hpp"
#include "recorder/export.hpp"
#include "recorder/kokkos/attach.hpp"
#include "recorder/kokkos/callback_table.hpp"
#include "recorder/loader/children.hpp"
#include "recorder/loader/dladdr.hpp"
#include "recorder/loader/redirect.hpp"
#include "recorder/loader/substitute.hpp"
#include "recorder/mpi/attach.hpp"
#include "recorder/mpi/other_hosts.hpp"
#include "recorder/site.hpp"

namespace quern::recorder::loader {
namespace {

// A thread module wraps these by defining them, but an old glibc has none to wrap.
void withdraw_absent_functions(const Object& module) {
  if (module.find("quern_threads") == nullptr) return;
  for (const char* name : {"pthread_cond_clockwait", "epoll_pwait2"}) {
    bool has_other = false;
    for_each_loaded([&](const dl_phdr_info& info) {
      const Object other(info);
      has_other = has_other || (other.begin() != module.begin() && other.find(name) != nullptr);
    });
    if (!has_other) withdraw(module, name);
  }
}

char* answer_getenv(const char* name) {
  const char* clients = device::answer_tracer(name);
  return clients != nullptr ? const_cast<char*>(clients) : kokkos::answer_kokkos(name);
}

void add_substitutes() {
  // Whatever can load a tool calls dlopen too.
  add_substitute({"getenv", code_of(std::getenv), code_of(answer_getenv), "", "dlopen"});
  add_substitute(dladdr_substitute());
  for (const Substitute& each : child_substitutes()) add_substitute(each);
}

void attach_to_new_objects(Address starting);

// A program that is built with -pg defines __gmon_start__ itself, and its definition wins.
std::atomic<void*> programs_gmon_start{nullptr};

void wrap_gmon_start() {
  attach_to_new_objects(address_of(__builtin_return_address(0)));
  reinterpret_cast<void (*)()>(programs_gmon_start.load())();
}

void attach_to(const Object& object) {
  if (object.is_program()) {
    Redirection redirection(object);
    redirection.add("__gmon_start__", code_of(wrap_gmon_start), programs_gmon_start);
    redirection.finish();
  }
  withdraw_absent_functions(object);
  kokkos::wrap_callback_setters(object);
  mpi::attach_to(object);
  mpi::forward_variables_from(object);
  device::attach_to_runtime(object);
  device::wrap_tracer_library(object);
  substitute_in(object);
}

std::atomic<std::uint64_t> loads_seen{0};

// New objects stand last in the loader's list. Unless `starting` is in one of them, they are
// another thread's, which may not have bound them yet.
void attach_to_new_objects(Address starting) {
  std::uint64_t loads = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* count) {
        *static_cast<std::uint64_t*>(count) = info->dlpi_adds;
        return 1;
      },
      &loads);
  // A failed dlopen counts too, so an object may be shown twice.
  const std::uint64_t new_count = loads - loads_seen;
  if (new_count == 0 || site::is_declined()) return;

  std::uint64_t count = 0;
  std::uint64_t starting_index = 0;
  for_each_loaded([&](const dl_phdr_info& info) {
    if (holds(info, starting)) starting_index = count;
    ++count;
  });
  if (count - starting_index > new_count) return;
  if (loads_seen.exchange(loads) == 0) add_substitutes();
  settled_objects = count - std::min(count, new_count);

  const int saved_errno = errno;
  const auto for_each_new = [count](void (*visit)(const Object&)) {
    for_each_loaded([&, index = std::uint64_t{0}](const dl_phdr_info& info) mutable {
      if (index >= settled_objects && index < count && !holds(info, address_of(&loads_seen)))
        visit(Object(info));
      ++index;
    });
  };
  for_each_new(look_for_rivals_in);
  for_each_new(attach_to);
  errno = saved_errno;
}

// A sanitizer's own library arrives before instrumented code can run.
#ifdef QUERN_SANITIZED
bool is_ready = false;
#else
bool is_ready = true;
#endif

// For a recorder that Kokkos loads, and for a program that is built with -pg.
[[gnu::constructor]] void attach_to_earlier_objects() {
  is_ready = true;
  attach_to_new_objects(address_of(&loads_seen));
}

}  // namespace

QUERN_EXPORT QUERN_RUNS_EARLY void __gmon_start__() {
  if (is_ready) attach_to_new_objects(address_of(__builtin_return_address(0)));
}

// AddressSanitizer refuses to start behind a preloaded library. The launcher tells it otherwise in
// ASAN_OPTIONS, but a job script may overwrite that.
QUERN_EXPORT QUERN_RUNS_EARLY const char* __asan_default_options() {
  return "verify_asan_link_order=0";
}

}  // namespace quern::recorder::loader

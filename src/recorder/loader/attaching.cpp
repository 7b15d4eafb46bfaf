// SPDX-License-Identifier: Apache-2.0
// Shows each object to the sources of events as it arrives.
#include <atomic>
#include <cerrno>
#include <cstdlib>

#include "recorder/device/registration.hpp"
#include "recorder/device/runtimes.hpp"
#include "recorder/device/tracer_clients.hpp"
#include "recorder/export.hpp"
#include "recorder/kokkos/attach.hpp"
#include "recorder/kokkos/callback_table.hpp"
#include "recorder/loader/arrivals.hpp"
#include "recorder/loader/children.hpp"
#include "recorder/loader/dladdr.hpp"
#include "recorder/loader/redirect.hpp"
#include "recorder/loader/substitute.hpp"
#include "recorder/mpi/attach.hpp"
#include "recorder/mpi/other_hosts.hpp"
#include "recorder/own_thread.hpp"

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
  static_assert(2 + std::tuple_size_v<decltype(child_substitutes())> <= most_substitutes);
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

void attach_to_new_objects(Address starting) {
  const std::optional<Arrivals> arrivals = take_arrivals(starting);
  if (!arrivals) return;
  const int saved_errno = errno;
  if (arrivals->are_earliest) {
    note_starting_cpus();
    add_substitutes();
  }
  settled_objects = arrivals->first;
  arrivals->for_each(look_for_rivals_in);
  arrivals->for_each(attach_to);
  errno = saved_errno;
}

// For a recorder that Kokkos loads, and for a program that is built with -pg.
[[gnu::constructor]] void attach_to_earlier_objects() {
  may_take_arrivals = true;
  attach_to_new_objects(address_of(&programs_gmon_start));
}

}  // namespace

QUERN_EXPORT QUERN_RUNS_EARLY void __gmon_start__() {
  if (may_take_arrivals) attach_to_new_objects(address_of(__builtin_return_address(0)));
}

/// For libquern-site.so, whose __gmon_start__ comes before this one.
QUERN_EXPORT void quern_attach_to_new_objects(Address starting) {
  if (may_take_arrivals) attach_to_new_objects(starting);
}

}  // namespace quern::recorder::loader

// SPDX-License-Identifier: Apache-2.0
// libquern-site.so, which a centre's module preloads into every program. It names the recorder to a
// Kokkos that asks for its tool, and does nothing else.
//
// The module cannot set KOKKOS_TOOLS_LIBS instead. Kokkos would abort if a user then named another
// tool in KOKKOS_PROFILE_LIBRARY, and would complain if it could not load the recorder.
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <cstring>

#include "interop/libraries.hpp"
#include "recorder/export.hpp"
#include "recorder/loader/arrivals.hpp"
#include "recorder/loader/substitute.hpp"
#include "recorder/site/choice.hpp"

namespace quern::recorder::site {
namespace {

using loader::Address;
using loader::address_of;

// They pass the environment on to programs that cannot see this file, and the loader of each would
// print an error.
constexpr std::array<std::string_view, 3> container_starters{"apptainer", "singularity", "ch-run"};

std::array<char, PATH_MAX> recorder_file;

void find_recorder_file() {
  const std::string_view own = loader::own_file();
  const std::string_view folder = own.substr(0, own.rfind('/') + 1);
  constexpr std::string_view name = "libquern.so";
  if (folder.size() + name.size() < recorder_file.size())
    name.copy(recorder_file.data() + folder.copy(recorder_file.data(), folder.size()), name.size());
}

// Kokkos asks with a string literal, and has this message if it was built to load tools.
bool is_kokkos_asking(const char* name) {
  if (std::strcmp(name, format::kokkos_tools_variable) != 0) return false;
  const auto asker = loader::object_at(address_of(name));
  return asker && asker->has_text_near("Unable to load KokkosP", address_of(name));
}

char* answer_getenv(const char* name) {
  const int saved_errno = errno;
  const bool loads =
      is_kokkos_asking(name) && is_in_charge() && access(recorder_file.data(), R_OK) == 0;
  errno = saved_errno;
  return loads ? recorder_file.data() : std::getenv(name);
}

// Once a recorder has arrived, it sees to all objects itself.
std::atomic<void (*)(Address)> recorders_entry{nullptr};

void look_for_recorder_in(const loader::Object& object) {
  if (void* entry = object.find("quern_attach_to_new_objects"))
    recorders_entry = reinterpret_cast<void (*)(Address)>(entry);
}

void see_to_new_objects(Address starting) {
  const auto arrivals = recorders_entry == nullptr ? loader::take_arrivals(starting) : std::nullopt;
  if (arrivals) arrivals->for_each(look_for_recorder_in);
  if (const auto entry = recorders_entry.load()) return entry(starting);
  if (!arrivals) return;
  if (arrivals->are_earliest && is_in_charge()) {
    find_recorder_file();
    // Whatever can load a tool calls dlopen too.
    loader::add_substitute({"getenv", loader::code_of(std::getenv), loader::code_of(answer_getenv),
                            "", "dlopen", /*is_only_for_calls=*/true});
  }
  if (recorder_file.front() == '\0') return;
  const int saved_errno = errno;
  arrivals->for_each(loader::look_for_rivals_in);
  arrivals->for_each(loader::substitute_in);
  errno = saved_errno;
}

// In place, since a program in Go reads its environment from the stack. The loader skips colons.
void leave_preloads() {
  char* const list = format::find_variable("LD_PRELOAD");
  for (char* entry = list; entry != nullptr && *entry != '\0';) {
    const std::size_t length = std::strcspn(entry, ": ");
    if (interop::is_site_library({entry, length})) std::memset(entry, ':', length);
    entry += std::max<std::size_t>(length, 1);
  }
}

// The last call is for a program that is built with -pg, whose own __gmon_start__ wins.
[[gnu::constructor]] void on_preload() {
  for (const std::string_view starter : container_starters) {
    if (starter == program_invocation_short_name) leave_preloads();
  }
  loader::may_take_arrivals = true;
  see_to_new_objects(address_of(&recorders_entry));
}

}  // namespace

QUERN_EXPORT QUERN_RUNS_EARLY void __gmon_start__() {
  if (loader::may_take_arrivals) see_to_new_objects(address_of(__builtin_return_address(0)));
}

}  // namespace quern::recorder::site

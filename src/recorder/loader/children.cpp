// SPDX-License-Identifier: Apache-2.0
// The wrappers of exec may run after vfork, so they use only the stack.
#include "recorder/loader/children.hpp"

#include <alloca.h>
#include <spawn.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>

#include "format/affixes.hpp"
#include "format/run.hpp"
#include "interop/libraries.hpp"

namespace quern::recorder::loader {
namespace {

using Environment = char* const*;

constexpr const char* preload = "LD_PRELOAD";

// Holds the parent's own assignment to LD_PRELOAD, or nothing if it had none.
constexpr const char* parents_preload = "QUERN_PARENTS_PRELOAD";

// Past this, the stack of a thread might not hold the copy.
constexpr std::size_t most_copied_bytes = std::size_t{64} << 10U;

// The entries of LD_PRELOAD that loaded the recorder and its modules, each after a colon.
std::array<char, 2 * PATH_MAX> own_entries;

// The loader heeds the last.
Environment find_assignment(Environment environment, const char* name) {
  Environment found = nullptr;
  for (; environment != nullptr && *environment != nullptr; ++environment) {
    if (format::assigns(*environment, name)) found = environment;
  }
  return found;
}

std::string_view value_in(Environment environment, const char* name) {
  const Environment assignment = find_assignment(environment, name);
  return assignment != nullptr ? *assignment + std::strlen(name) + 1 : "";
}

char* append(char* end, std::string_view text) {
  end += text.copy(end, text.size());
  *end = '\0';
  return end;
}

// Appends the entries of the recorder and its modules, or the others, each after a colon.
char* append_entries(char* end, std::string_view list, bool own) {
  while (!list.empty()) {
    const std::string_view entry = list.substr(0, list.find_first_of(": "));
    list.remove_prefix(std::min(entry.size() + 1, list.size()));
    const bool is_own = interop::is_library(entry, "libquern") && !interop::is_site_library(entry);
    if (!entry.empty() && is_own == own) end = append(append(end, ":"), entry);
  }
  return end;
}

[[gnu::constructor]] void restore_parents_preload() {
  const std::string_view list = value_in(environ, preload);
  if (list.size() + 2 < own_entries.size()) append_entries(own_entries.data(), list, true);
  auto** note = const_cast<char**>(find_assignment(environ, parents_preload));
  auto** assignment = const_cast<char**>(find_assignment(environ, preload));
  if (note == nullptr || assignment == nullptr || !is_preloaded()) return;
  // Entries are replaced and not removed, since runtimes look for what follows the last.
  char* parents = *note + std::strlen(parents_preload) + 1;
  *note = const_cast<char*>("QUERN_PRELOADED=1");
  *assignment = *parents != '\0' ? parents : *note;
}

bool can_read_recorder() {
  const int saved_errno = errno;
  const bool is_readable = access(own_file(), R_OK) == 0;
  errno = saved_errno;
  return is_readable;
}

// A path with a space is preloaded by its file's name, and found through LD_LIBRARY_PATH.
bool can_load_recorder(Environment environment) {
  const std::string_view path = own_file();
  return can_read_recorder() &&
         (std::strchr(own_entries.data(), '/') != nullptr ||
          value_in(environment, "LD_LIBRARY_PATH").find(path.substr(0, path.rfind("/quern/"))) !=
              std::string_view::npos);
}

// make and some scripts expand the $PLATFORM of quern's own entry once more, which spoils it.
bool names_another_recorder(std::string_view list) {
  const std::size_t file = list.find("libquern.so");
  const std::size_t start = list.find_last_of(": ", file) + 1;
  const std::string_view folder = list.substr(start, file - start);
  const std::string_view own = own_entries.data() + 1;
  const std::string_view installation = own.substr(0, own.find("$PLATFORM"));
  return installation == own || !format::starts_with(folder, installation) ||
         folder.find("$PLATFORM") != std::string_view::npos;
}

// Calls `start` with the environment that the child is to have.
template <typename Start>
int start_child(Environment given, Start start) {
  constexpr std::size_t npos = std::string_view::npos;
  if (!is_preloaded()) return start(given);
  const std::string_view list = value_in(given, preload);
  const bool is_named = list.find("libquern.so") != npos;
  const bool is_ours = list.find(own_entries.data() + 1) != npos;
  // A parent that clears the whole environment, or starts another quern, has its way.
  if (is_named ? !is_ours && names_another_recorder(list)
               : find_assignment(given, format::variable::execution) == nullptr)
    return start(given);
  const bool can_load = can_load_recorder(given);
  // Kokkos would complain of a tool that it cannot load.
  const bool drops_tool =
      !can_load && !can_read_recorder() &&
      value_in(given, format::kokkos_tools_variable).find("libquern.so") != npos;
  if (can_load ? is_ours : !is_named && !drops_tool) return start(given);

  std::size_t count = 0;
  while (given[count] != nullptr) ++count;
  const std::size_t array_bytes = (count + 3) * sizeof(char*);
  const std::size_t text_bytes = 2 * list.size() + std::strlen(own_entries.data()) + 64;
  if (array_bytes + text_bytes > most_copied_bytes) return start(given);
  auto** const changed = static_cast<char**>(alloca(array_bytes));
  auto* const text = static_cast<char*>(alloca(text_bytes));

  char** next = std::remove_copy_if(given, given + count, changed, [&](const char* assignment) {
    return format::assigns(assignment, preload) || format::assigns(assignment, parents_preload) ||
           (drops_tool && format::assigns(assignment, format::kokkos_tools_variable));
  });
  char* const entries = append(text, preload);
  char* end = append_entries(entries, list, false);
  if (can_load) end = append(end, own_entries.data());
  if (end != entries) {
    *entries = '=';
    *next++ = text;
  }
  if (can_load) {
    const Environment parents = find_assignment(given, preload);
    *next++ = ++end;
    append(append(append(end, parents_preload), "="), parents != nullptr ? *parents : "");
  }
  *next = nullptr;
  return start(changed);
}

int wrap_execve(const char* path, char* const* words, Environment given) {
  return start_child(given, [&](Environment final) { return execve(path, words, final); });
}

int wrap_execvpe(const char* file, char* const* words, Environment given) {
  return start_child(given, [&](Environment final) { return execvpe(file, words, final); });
}

int wrap_fexecve(int file, char* const* words, Environment given) {
  return start_child(given, [&](Environment final) { return fexecve(file, words, final); });
}

// The program may have its own version of either function, so another is called only if need be.
template <decltype(&execv) plain, decltype(&execve) with_environment>
int wrap_plain(const char* file, char* const* words) {
  return start_child(environ, [&](Environment final) {
    return final == environ ? plain(file, words) : with_environment(file, words, final);
  });
}

constexpr auto wrap_execv = wrap_plain<execv, execve>;
constexpr auto wrap_execvp = wrap_plain<execvp, execvpe>;

template <decltype(&posix_spawn) spawn>
int wrap_spawn(pid_t* child, const char* file, const posix_spawn_file_actions_t* actions,
               const posix_spawnattr_t* attributes, char* const* words, Environment given) {
  return start_child(given, [&](Environment final) {
    return spawn(child, file, actions, attributes, words, final);
  });
}

// Stands for execl, execlp or execle.
template <auto start>
int wrap_listed(const char* file, const char* first, ...) {
  std::va_list rest;
  va_start(rest, first);
  std::size_t count = 1;
  std::va_list counted;
  va_copy(counted, rest);
  for (const char* word = first; word != nullptr; word = va_arg(counted, char*)) ++count;
  va_end(counted);
  auto** const words = static_cast<char**>(alloca(count * sizeof(char*)));
  words[0] = const_cast<char*>(first);
  for (std::size_t index = 1; index < count; ++index) words[index] = va_arg(rest, char*);
  int result = 0;
  if constexpr (std::is_invocable_v<decltype(start), const char*, char**>) {
    result = start(file, words);
  } else {
    result = start(file, words, va_arg(rest, Environment));
  }
  va_end(rest);
  return result;
}

std::string quoted_for_shell(std::string_view text) {
  std::string quoted = "'";
  for (const char letter : text) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + "'";
}

// The C library starts the shell of `system` and `popen` by itself. That shell then starts another,
// which has the recorder. Returns nothing if the command needs no change.
std::string in_recorded_shell(const char* command) try {
  std::string line;
  start_child(environ, [&](Environment final) {
    if (final == environ || command == nullptr || std::strlen(command) > most_copied_bytes / 4 ||
        find_assignment(final, parents_preload) == nullptr)
      return 0;
    for (const char* name : {preload, parents_preload})
      line += std::string(name) + "=" + quoted_for_shell(value_in(final, name)) + " ";
    line += "exec /bin/sh -c " + quoted_for_shell(command) + " sh";
    return 0;
  });
  return line;
} catch (const std::bad_alloc&) {
  return "";
}

int wrap_system(const char* command) {
  const std::string line = in_recorded_shell(command);
  return std::system(line.empty() ? command : line.c_str());  // NOLINT(bugprone-command-processor)
}

FILE* wrap_popen(const char* command, const char* mode) {
  const std::string line = in_recorded_shell(command);
  return popen(line.empty() ? command : line.c_str(), mode);  // NOLINT(bugprone-command-processor)
}

}  // namespace

bool is_preloaded() { return own_entries[0] != '\0'; }

std::array<Substitute, 12> child_substitutes() {
  own_file();  // which takes the loader's lock the first time, and a forked child must not
  constexpr std::string_view runs_scripts = "GLIBC_2.2.5";
  return {{
      {"execve", code_of(execve), code_of(wrap_execve)},
      {"execv", code_of(execv), code_of(wrap_execv)},
      {"execvp", code_of(execvp), code_of(wrap_execvp)},
      {"execvpe", code_of(execvpe), code_of(wrap_execvpe)},
      {"execl", code_of(execl), code_of(wrap_listed<wrap_execv>)},
      {"execlp", code_of(execlp), code_of(wrap_listed<wrap_execvp>)},
      {"execle", code_of(execle), code_of(wrap_listed<wrap_execve>)},
      {"fexecve", code_of(fexecve), code_of(wrap_fexecve)},
      {"system", code_of(std::system), code_of(wrap_system)},
      {"popen", code_of(popen), code_of(wrap_popen)},
      {"posix_spawn", code_of(posix_spawn), code_of(wrap_spawn<posix_spawn>), runs_scripts},
      {"posix_spawnp", code_of(posix_spawnp), code_of(wrap_spawn<posix_spawnp>), runs_scripts},
  }};
}

}  // namespace quern::recorder::loader

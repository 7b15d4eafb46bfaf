// SPDX-License-Identifier: Apache-2.0
#include "recorder/kokkos/attach.hpp"

#include <atomic>
#include <cstdlib>
#include <cstring>

#include "format/run.hpp"
#include "recorder/entry.hpp"
#include "recorder/io.hpp"
#include "recorder/loader/object.hpp"

namespace quern::recorder::kokkos {
namespace {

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

}  // namespace

char* answer_kokkos(const char* name) {
  const bool is_new_name = std::strcmp(name, format::kokkos_tools_variable) == 0;
  const bool is_old_name = std::strcmp(name, format::old_kokkos_tools_variable) == 0;
  if (!(is_new_name || is_old_name) || std::getenv(format::variable::execution) == nullptr)
    return std::getenv(name);
  // Kokkos asks with a string literal. An interpreter that passes its script's question on does
  // not.
  const auto asker = loader::object_at(loader::address_of(name));
  if (!asker) return std::getenv(name);
  has_answered = true;
  // Releases from 3.7 on have a flag that older ones lack.
  const bool loads =
      is_new_name || (!asker->has_text_near("--kokkos-tools-libs", loader::address_of(name)) &&
                      !command_line_names_a_tool());
  return loads ? const_cast<char*>(loader::own_file()) : nullptr;
}

const char* displaced_tool() {
  if (!has_answered) return nullptr;
  for (const char* name : {format::kokkos_tools_variable, format::old_kokkos_tools_variable}) {
    const char* tool = std::getenv(name);
    if (tool != nullptr && *tool != '\0' && std::strstr(tool, "libquern.so") == nullptr)
      return tool;
  }
  return nullptr;
}

}  // namespace quern::recorder::kokkos

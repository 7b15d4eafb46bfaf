// SPDX-License-Identifier: Apache-2.0
#include "recorder/mpi/other_hosts.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "format/run.hpp"
#include "recorder/loader/redirect.hpp"
#include "recorder/loader/substitute.hpp"

namespace quern::recorder::mpi {
namespace {

using SetVariable = int (*)(const char* name, const char* value, bool overwrites,
                            char*** environment);
std::atomic<void*> opal_setenv{nullptr};

int set_variable(const char* name, const char* value, bool overwrites, char*** environment) {
  const auto set = reinterpret_cast<SetVariable>(opal_setenv.load());
  if (name != nullptr && value != nullptr && std::strcmp(name, format::variable::forwarded) == 0) {
    for (std::string_view rest = value; !rest.empty();) {
      const std::string_view listed = rest.substr(0, rest.find(','));
      rest.remove_prefix(std::min(listed.size() + 1, rest.size()));
      std::array<char, 256> terminated{};
      listed.copy(terminated.data(), terminated.size() - 1);
      if (const char* its_value = std::getenv(terminated.data()))
        set(terminated.data(), its_value, false, environment);
    }
  }
  return set(name, value, overwrites, environment);
}

}  // namespace

// The ranks load this library too, but submit no job.
void forward_variables_from(const loader::Object& library) {
  if (opal_setenv != nullptr || library.find("opal_setenv") == nullptr) return;
  const auto program = loader::the_program();
  if (!program || !loader::imports(*program, "orte_submit_job")) return;
  loader::Redirection redirection(library);
  redirection.add("opal_setenv", loader::code_of(set_variable), opal_setenv);
  redirection.finish();
}

}  // namespace quern::recorder::mpi

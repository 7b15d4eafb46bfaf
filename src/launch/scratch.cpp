// SPDX-License-Identifier: Apache-2.0
#include "launch/scratch.hpp"

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "options/options.hpp"

namespace quern::launch {

Scratch::Scratch() {
  for (const char* place : std::array<const char*, 3>{".", std::getenv("TMPDIR"), "/tmp"}) {
    if (place == nullptr) continue;
    std::string name = std::filesystem::absolute(place) / ".quern-scratch-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) continue;
    path_ = name;
    return;
  }
  throw std::system_error(errno, std::generic_category(), "cannot make a folder here or in TMPDIR");
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

Outcome Scratch::record(const std::vector<std::string>& command, Environment variables,
                        const std::function<void(const std::string&)>& warn) const {
  Request request;
  request.command = {"sh", "-c", R"(exec "$@" </dev/null >"$0" 2>&1)", output()};
  request.command.insert(request.command.end(), command.begin(), command.end());
  request.variables = std::move(variables);
  request.variables[options::output.variable] = path_ / "run";
  request.replace_run = true;
  // A launcher is left with some signals blocked, which the next command would inherit.
  sigset_t mask;
  sigprocmask(SIG_BLOCK, nullptr, &mask);
  Outcome outcome = launch(request, warn);
  sigprocmask(SIG_SETMASK, &mask, nullptr);
  return outcome;
}

}  // namespace quern::launch

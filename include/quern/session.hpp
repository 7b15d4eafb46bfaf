// SPDX-License-Identifier: Apache-2.0
// Records a program from within, with no launcher. Link quern::session.
//
//     const quern::Session session(argc, argv);
//     const Kokkos::ScopeGuard kokkos(argc, argv);
#pragma once

#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <Kokkos_Core.hpp>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <string>
#include <system_error>

// The CMake target defines these. Without them, the loader and the PATH are asked.
#ifndef QUERN_RECORDER_PATH
#define QUERN_RECORDER_PATH "libquern.so"
#endif
#ifndef QUERN_COMMAND_PATH
#define QUERN_COMMAND_PATH "quern"
#endif

namespace quern {

/// Makes the Kokkos that starts next load the recorder, and prints the run's summary on standard
/// error when it ends. It does nothing if the user has chosen a tool, as quern run does, or if
/// QUERN_DISABLE is defined.
class Session {
 public:
  Session() : Session(0, nullptr) {}

  Session([[maybe_unused]] int argc, [[maybe_unused]] const char* const* argv) {
#ifndef QUERN_DISABLE
    if (is_a_tool_chosen(argc, argv)) return;
    if (Kokkos::is_initialized()) {
      complain("the Session comes after Kokkos::initialize", "Put it first");
    } else if (QUERN_RECORDER_PATH[0] == '/' && access(QUERN_RECORDER_PATH, R_OK) != 0) {
      complain(std::string(QUERN_RECORDER_PATH) + " is missing", "Build this program again");
    } else {
      start();
    }
#endif
  }

  ~Session() { end(); }

  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  /// Empty unless this session records.
  [[nodiscard]] const std::string& run() const { return run_; }

 private:
  static constexpr const char* tool_variable =
      KOKKOS_VERSION >= 30700 ? "KOKKOS_TOOLS_LIBS" : "KOKKOS_PROFILE_LIBRARY";

  static inline Session* recording = nullptr;

  static bool is_set(const char* variable) {
    const char* value = std::getenv(variable);
    return value != nullptr && *value != '\0';
  }

  static bool is_a_tool_chosen(int argc, const char* const* argv) {
    for (int index = 1; index < argc; ++index) {
      if (std::string(argv[index]).rfind("--kokkos-tools-lib", 0) == 0) return true;
    }
    return is_set("KOKKOS_TOOLS_LIBS") || is_set("KOKKOS_PROFILE_LIBRARY");
  }

  static void complain(const std::string& problem, const char* fix) {
    std::fprintf(stderr, "quern: %s, so nothing is recorded. %s.\n", problem.c_str(), fix);
  }

  // Empty if it cannot.
  static std::string make_new_run() {
    const std::time_t now = std::time(nullptr);
    std::tm local{};
    std::array<char, 32> stem{};
    std::strftime(stem.data(), stem.size(), "quern-%Y%m%d-%H%M%S", localtime_r(&now, &local));
    for (int number = 1;; ++number) {
      std::string name = stem.data() + (number > 1 ? "-" + std::to_string(number) : "");
      if (mkdir(name.c_str(), 0777) == 0) return name;
      if (errno != EEXIST) return {};
    }
  }

  void start() {
    made_run_ = !is_set("QUERN_OUTPUT");
    const std::string name = made_run_ ? make_new_run() : std::getenv("QUERN_OUTPUT");
    std::error_code error(name.empty() ? errno : 0, std::generic_category());
    if (!error) run_ = std::filesystem::absolute(name, error);  // the program may change folders
    if (error)
      return complain("no run can be made here (" + error.message() + ")", "Set QUERN_OUTPUT");
    setenv("QUERN_OUTPUT", run_.c_str(), 1);
    unsetenv("KOKKOS_PROFILE_LIBRARY");  // Kokkos refuses two that differ, even if one is empty
    setenv(tool_variable, QUERN_RECORDER_PATH, 1);
    recording = this;
    std::atexit([] {
      if (recording != nullptr) recording->end();
    });
  }

  // Also at exit(), which destroys no local variable.
  void end() {
    if (recording != this) return;
    recording = nullptr;
    if (getpid() != owner_) return;
    unsetenv(tool_variable);
    if (made_run_) unsetenv("QUERN_OUTPUT");
    std::error_code ignored;
    if ((made_run_ && rmdir(run_.c_str()) == 0) || !std::filesystem::is_directory(run_, ignored))
      return;
    std::fflush(nullptr);
    if (!print_summary())
      std::fprintf(stderr, "quern: the run is saved in %s. Read it with quern report.\n",
                   run_.c_str());
  }

  [[nodiscard]] bool print_summary() const {
    std::array<std::string, 3> words{QUERN_COMMAND_PATH, "report", run_};
    const std::array<char*, 4> arguments{words[0].data(), words[1].data(), words[2].data(),
                                         nullptr};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    pid_t child = 0;
    const int error =
        posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    int status = 0;
    while (error == 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    return error == 0 && status == 0;
  }

  std::string run_;
  bool made_run_ = false;
  pid_t owner_ = getpid();
};

}  // namespace quern

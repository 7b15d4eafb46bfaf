// SPDX-License-Identifier: Apache-2.0
#include "launch/helper.hpp"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "options/values.hpp"

namespace quern::launch {
namespace {

void close_all_but(int kept) {
  std::error_code no_proc;
  std::vector<int> descriptors{STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO};
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", no_proc)) {
    if (const auto number = options::parse_number(entry.path().filename().string()))
      descriptors.push_back(static_cast<int>(*number));
  }
  for (const int descriptor : descriptors) {
    if (descriptor != kept) close(descriptor);
  }
}

// The kernel reads a command line from the process's own memory. What does not fit is cut.
void overwrite_command_line(const std::vector<std::string>& words) {
  std::string status;
  std::getline(std::ifstream("/proc/self/stat"), status, '\0');
  std::istringstream fields(status.substr(status.rfind(')') + 1));
  constexpr int fields_before_arguments = 45;
  std::string skipped;
  for (int field = 0; field < fields_before_arguments; ++field) fields >> skipped;
  std::uintptr_t start = 0;
  std::uintptr_t end = 0;
  if (!(fields >> start >> end) || end <= start) return;

  std::string line;
  for (const std::string& word : words) line.append(word).push_back('\0');
  line.resize(end - start - 1);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  std::memcpy(reinterpret_cast<char*>(start), line.c_str(), end - start);
}

// Whoever looks for quern by its name, command line or executable must find only the launcher.
void take_name(const std::vector<std::string>& words) {
  overwrite_command_line(words);
  prctl(PR_SET_NAME, words.front().c_str());
  prctl(PR_SET_DUMPABLE, 0);
}

}  // namespace

Helper::Helper(const std::vector<std::string>& words, const std::function<void(int)>& work) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, &previous);
  pid_ = fork();
  if (pid_ == 0) {
    try {
      close(ends[0]);
      close_all_but(ends[1]);
      take_name(words);
      if (chdir("/") == 0) work(ends[1]);
    } catch (const std::exception&) {
      // It has nobody to tell, and must not return into the launcher's code.
    }
    _exit(0);
  }
  sigprocmask(SIG_SETMASK, &previous, nullptr);
  close(ends[1]);
  socket_ = ends[0];
  if (pid_ < 0) leave_behind();
}

Helper::~Helper() {
  if (pid_ > 0) {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }
  leave_behind();
}

void Helper::move_to_own_group() const {
  if (pid_ > 0) setpgid(pid_, pid_);
}

void Helper::continue_if_stopped() const {
  siginfo_t stop{};
  if (pid_ > 0 && waitid(P_PID, static_cast<id_t>(pid_), &stop, WSTOPPED | WNOHANG) == 0 &&
      stop.si_pid != 0)
    kill(pid_, SIGCONT);
}

void Helper::leave_behind() {
  if (socket_ >= 0) close(socket_);
  pid_ = socket_ = -1;
}

}  // namespace quern::launch

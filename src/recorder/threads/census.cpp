// SPDX-License-Identifier: Apache-2.0
#include "recorder/threads/census.hpp"

#include <dirent.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <memory>

#include "format/affixes.hpp"
#include "options/values.hpp"
#include "recorder/io.hpp"
#include "recorder/spare_descriptor.hpp"

namespace quern::recorder::threads {

constexpr const char* folder = "/proc/self/task/";

pid_t own_id() { return static_cast<pid_t>(syscall(SYS_gettid)); }

std::size_t count() {
  struct stat status {};
  return stat(folder, &status) == 0 && status.st_nlink > 2 ? status.st_nlink - 2 : 0;
}

std::vector<pid_t> list() {
  const HarmlessIo harmless;
  const pid_t caller = own_id();
  std::vector<pid_t> ids;
  with_spare_descriptor([&] {
    const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder), closedir);
    if (!listing) return errno;
    while (const dirent* entry = readdir(listing.get())) {
      if (const auto id = options::parse_number(entry->d_name))
        ids.push_back(static_cast<pid_t>(*id));
    }
    // The thread that had the spare descriptor is none of the program's.
    if (const pid_t reader = own_id(); reader != caller)
      ids.erase(std::remove(ids.begin(), ids.end(), reader), ids.end());
    return 0;
  });
  return ids;
}

std::string read_file_of(pid_t thread, std::string_view name) {
  return read_small_file((folder + std::to_string(thread)).append("/").append(name));
}

// quern-sedov's threads have such a name too, but they take signals.
bool is_recorders(pid_t thread) {
  const std::string status = read_file_of(thread, "status");
  return format::starts_with(status, "Name:\tquern-") &&
         status.find("SigBlk:\tffff") != std::string::npos;
}

bool has_main_ended() {
  char first = 0;
  return readlink("/proc/self/exe", &first, 1) < 0 && errno == ENOENT;
}

}  // namespace quern::recorder::threads

// SPDX-License-Identifier: Apache-2.0
#include "launch/spool.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iterator>

#include "format/host.hpp"
#include "format/options.hpp"
#include "format/profile.hpp"
#include "format/run.hpp"
#include "launch/whole_file.hpp"

namespace quern::launch {
namespace {

namespace fs = std::filesystem;

std::string contents_of(const fs::path& file) {
  std::ifstream stream(file, std::ios::binary);
  return {std::istreambuf_iterator<char>(stream), {}};
}

// A zombie still has a pid, but no longer an executable.
bool is_running(std::int32_t pid) {
  std::error_code error;
  return !fs::read_symlink(fmt::format("/proc/{}/exe", pid), error).empty() ||
         error == std::errc::permission_denied;
}

}  // namespace

Spool::Spool(const Environment& environment, const fs::path& run) : run_(run) {
  const std::string storage = value_of(environment, format::option::storage.variable);
  if (storage == "mapped" || (storage != "snapshot" && format::is_safe_to_map_in(run))) return;
  const std::array<fs::path, 3> places{value_of(environment, "TMPDIR"), "/tmp", "/dev/shm"};
  for (const fs::path& place : places) {
    std::string name = place / "quern-spool-XXXXXX";
    if (place.is_absolute() && format::is_safe_to_map_in(place) &&
        mkdtemp(name.data()) != nullptr) {
      path_ = name;
      return;
    }
  }
}

Spool::~Spool() {
  if (!path_.empty()) rmdir(path_.c_str());
}

void Spool::drain() const {
  if (path_.empty()) return;
  std::exception_ptr failure;
  for (const fs::path& file : std::vector<fs::path>(fs::directory_iterator(path_), {})) {
    const std::string contents = contents_of(file);
    format::Header header{};
    std::memcpy(&header, contents.data(), std::min(contents.size(), sizeof header));
    if (header.magic == format::magic && is_running(header.pid)) continue;
    try {
      // Whoever deleted the run does not want it back.
      if (header.magic == format::magic && fs::exists(run_ / file.filename())) {
        replace_file(run_ / file.filename(),
                     std::string_view(contents).substr(0, header.used_bytes));
      }
      fs::remove(file);
    } catch (const std::system_error&) {
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace quern::launch

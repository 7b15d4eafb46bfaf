// SPDX-License-Identifier: Apache-2.0
#include "launch/whole_file.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "format/run.hpp"

namespace quern::launch {

namespace {

// Some file systems cannot be asked, and say so by EINVAL.
bool write_to_disk(std::FILE* file) {
  return std::fflush(file) == 0 && (fsync(fileno(file)) == 0 || errno == EINVAL);
}

int write_new_file(const std::filesystem::path& path, std::string_view contents, bool syncs) {
  std::FILE* file = std::fopen(path.c_str(), "wxe");
  if (file == nullptr) return errno;
  const bool written = std::fwrite(contents.data(), 1, contents.size(), file) == contents.size() &&
                       (!syncs || write_to_disk(file));
  if (std::fclose(file) == 0 && written) return 0;
  const int error = errno;
  unlink(path.c_str());
  return error;
}

}  // namespace

int create_file(const std::filesystem::path& path, std::string_view contents) {
  return write_new_file(path, contents, false);
}

void replace_file(const std::filesystem::path& path, std::string_view contents) {
  const std::filesystem::path partial = path.string().append(format::partial_extension);
  unlink(partial.c_str());
  if (const int error = write_new_file(partial, contents, true))
    throw std::system_error(error, std::generic_category());
  std::filesystem::rename(partial, path);
}

}  // namespace quern::launch

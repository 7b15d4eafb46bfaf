// SPDX-License-Identifier: Apache-2.0
#include "model/file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "format/build.hpp"
#include "format/profile.hpp"
#include "model/error.hpp"

namespace quern::model {

std::string read_file(const std::filesystem::path& path, std::size_t most_bytes) {
  const auto unreadable = [&](const std::string& reason) {
    return UnreadableFile(fmt::format("{} cannot be read: {}", path.string(), reason));
  };
  // Opening a pipe would wait for ever.
  if (std::error_code error; !std::filesystem::is_regular_file(path, error)) {
    throw unreadable(error ? error.message() : "it is not a regular file");
  }
  std::ifstream stream(path, std::ios::binary | std::ios::ate);
  if (!stream) throw unreadable(std::generic_category().message(errno));
  std::string contents(
      std::min(static_cast<std::size_t>(std::max<std::streamoff>(stream.tellg(), 0)), most_bytes),
      '\0');
  stream.seekg(0).read(contents.data(), static_cast<std::streamsize>(contents.size()));
  contents.resize(static_cast<std::size_t>(stream.gcount()));
  return contents;
}

void refuse_newer_format(const std::filesystem::path& path, std::uint64_t version) {
  if (version <= format::version) return;
  throw Error(
      fmt::format("{} is in format {}, and quern {} reads only up to format {}. Use a newer quern.",
                  path.string(), version, QUERN_VERSION, format::version));
}

}  // namespace quern::model

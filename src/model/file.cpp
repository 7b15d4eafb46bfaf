// SPDX-License-Identifier: Apache-2.0
#include "model/file.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "format/build.hpp"
#include "model/error.hpp"
#include "model/host_file.hpp"

namespace quern::model {

namespace {

[[noreturn]] void throw_unreadable(const File& file, const std::string& reason) {
  throw UnreadableFile(fmt::format("{} cannot be read: {}", file.path.string(), reason));
}

std::string start_of(const Extent& extent, std::size_t most_bytes) {
  std::string contents(std::min<std::uint64_t>(extent.size(), most_bytes), '\0');
  contents.resize(extent.read(0, contents.data(), contents.size()));
  return contents;
}

}  // namespace

std::optional<File> File::holder() const {
  return hosts ? hosts->holder_of(path.filename()) : std::nullopt;
}

bool File::exists() const {
  if (holder()) return true;
  std::error_code ignored;
  return pack ? pack->count(path.filename()) != 0 : std::filesystem::exists(path, ignored);
}

Extent File::open() const {
  const std::optional<File> host = holder();
  if (!host) return open_by_itself();
  const auto file = hosts->open(*host);
  return file->open(file->entry(path.filename()));
}

Extent File::open_by_itself() const {
  if (pack) {
    if (pack->count(path.filename()) == 0) throw_unreadable(*this, "it is not in the pack");
    return pack->at(path.filename());
  }
  // Opening a pipe would wait for ever.
  if (std::error_code error; !is_regular_file(path, error))
    throw_unreadable(*this, error ? error.message() : "it is not a regular file");
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) throw_unreadable(*this, std::generic_category().message(errno));
  return Extent(descriptor);
}

std::string File::read(std::size_t most_bytes) const {
  const std::optional<File> host = holder();
  if (!host) return start_of(open_by_itself(), most_bytes);
  const auto file = hosts->open(*host);
  std::string contents = file->read(file->entry(path.filename()));
  contents.resize(std::min(contents.size(), most_bytes));
  return contents;
}

std::string File::read_whole(std::size_t most_bytes) const {
  const Extent extent = open();
  if (extent.size() > most_bytes)
    throw_unreadable(*this, fmt::format("it is over the limit of {} MiB", most_bytes >> 20U));
  return start_of(extent, most_bytes);
}

void refuse_newer_format(const std::filesystem::path& path, std::uint64_t version,
                         std::uint32_t newest) {
  if (version <= newest) return;
  throw Error(
      fmt::format("{} is in format {}, and quern {} reads only up to format {}. Use a newer quern.",
                  path.string(), version, QUERN_VERSION, newest));
}

}  // namespace quern::model

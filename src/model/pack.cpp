// SPDX-License-Identifier: Apache-2.0
#include "model/pack.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "format/run.hpp"
#include "format/tar.hpp"
#include "model/decompressor.hpp"
#include "model/error.hpp"

namespace quern::model {
namespace {

using format::TarHeader;

constexpr std::size_t most_packed_files = 2 * format::max_ranks + 16;

/// Room for what is unpacked.
class Scratch {
 public:
  Scratch() {
    const char* chosen = std::getenv("TMPDIR");
    folder_ = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
    std::string name = folder_ + "/quern-pack-XXXXXX";
    const int descriptor = mkostemp(name.data(), O_CLOEXEC);
    if (descriptor < 0) fail(errno);
    file_ = Extent(descriptor);
    unlink(name.c_str());
    std::error_code unknown;  // which gives the greatest number
    room_ = std::filesystem::space(folder_, unknown).available;
  }

  /// So that a small pack cannot fill the disk, or keep its reader busy for hours.
  void count(std::uint64_t bytes) {
    if (bytes > room_) fail(ENOSPC);
    room_ -= bytes;
  }

  [[nodiscard]] Extent next(std::uint64_t bytes) const { return file_.part(end_, bytes); }

  void append(std::string_view bytes) {
    end_ += bytes.size();
    while (!bytes.empty()) {
      const ssize_t count = write(file_.descriptor(), bytes.data(), bytes.size());
      if (count < 0 && errno != EINTR) fail(errno);
      bytes.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    }
  }

 private:
  [[noreturn]] void fail(int error) const {
    throw std::system_error(error, std::generic_category(), folder_);
  }

  std::string folder_;
  Extent file_;
  std::uint64_t end_ = 0;
  std::uint64_t room_ = 0;
};

// No such name could do harm here, but whoever made the pack hopes that tar will get it.
std::string checked_name(const TarHeader& header) {
  const std::string_view prefix =
      format::tar_text(header.magic) == "ustar" ? format::tar_text(header.prefix) : "";
  const std::filesystem::path path =
      fmt::format("{}{}{}", prefix, prefix.empty() ? "" : "/", format::tar_text(header.name));
  if (path.is_absolute() || std::find(path.begin(), path.end(), "..") != path.end())
    throw Error(fmt::format("\"{}\" lies outside its folder", path.string()));
  if (header.type != TarHeader::plain_file && header.type != TarHeader::folder)
    throw Error(fmt::format("\"{}\" is not a plain file", path.string()));
  return path.filename();
}

class Unpacker {
 public:
  explicit Unpacker(Decompressor read) : read_(std::move(read)) {}

  Pack unpack() {
    Pack pack;
    for (TarHeader header = next_header(); header.bytes() != TarHeader().bytes();
         header = next_header()) {
      const auto bytes = format::tar_number(header.size);
      if (!bytes || format::tar_number(header.checksum) != format::tar_checksum(header))
        throw Error("it holds no tar archive, or a damaged one");
      const std::string name = checked_name(header);
      const bool is_kept = header.type == TarHeader::plain_file && format::belongs_to_run(name);
      if (is_kept && !pack.emplace(name, scratch_.next(*bytes)).second)
        throw Error(fmt::format("it holds {} twice", name));
      if (pack.size() > most_packed_files)
        throw Error(fmt::format("it holds over {} files", most_packed_files));
      pass(*bytes, is_kept);
      pass(format::tar_padding(*bytes), false);
    }
    // The checksum comes last.
    while (const std::size_t bytes = read_(buffer_.data(), buffer_.size())) scratch_.count(bytes);
    return pack;
  }

 private:
  TarHeader next_header() {
    pass(sizeof(TarHeader), false);
    TarHeader header;
    buffer_.copy(reinterpret_cast<char*>(&header), sizeof header);
    return header;
  }

  void pass(std::uint64_t bytes, bool is_kept) {
    scratch_.count(bytes);
    while (bytes > 0) {
      const std::size_t piece = std::min<std::uint64_t>(bytes, buffer_.size());
      if (read_(buffer_.data(), piece) < piece)
        throw Error("it is cut short, or holds no tar archive");
      if (is_kept) scratch_.append({buffer_.data(), piece});
      bytes -= piece;
    }
  }

  Decompressor read_;
  Scratch scratch_;
  std::string buffer_ = std::string(std::size_t{256} << 10U, '\0');
};

}  // namespace

bool is_pack(const std::filesystem::path& path) try {
  return File{path}.read(4) == "\x28\xB5\x2F\xFD";
} catch (const UnreadableFile&) {
  return false;
}

Pack read_pack(const std::filesystem::path& path) {
  Extent file = File{path}.open();
  try {
    return Unpacker(decompress(std::move(file))).unpack();
  } catch (const Error& error) {
    throw Error(fmt::format("cannot read the pack {}: {}. {}", path.string(), error.what(),
                            can_pack() ? "Copy it again, or make it again with quern pack."
                                       : "Unpack it with tar -xf."));
  } catch (const std::system_error& error) {
    throw Error(fmt::format("cannot unpack {} in {}. Set TMPDIR to a folder with more room.",
                            path.string(), error.what()));
  }
}

}  // namespace quern::model

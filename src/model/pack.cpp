// SPDX-License-Identifier: Apache-2.0
#include "model/pack.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <optional>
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

struct Member {
  std::filesystem::path path;
  std::uint64_t bytes;
  char type;
};

/// What does not fit in a member's header, and so comes before it.
struct Extension {
  std::optional<std::string> path;
  std::optional<std::uint64_t> bytes;
};

[[noreturn]] void throw_damaged() { throw Error("it holds no tar archive, or a damaged one"); }

std::uint64_t decimal(std::string_view text) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) throw_damaged();
  return number;
}

// A record is "LENGTH KEY=VALUE\n", and its length counts all of that.
void read_pax_records(std::string_view records, Extension& extension) {
  while (!records.empty()) {
    const std::size_t space = records.find(' ');
    const std::size_t equals = records.find('=');
    const std::uint64_t length = decimal(records.substr(0, space));
    if (length > records.size() || equals >= length || records[length - 1] != '\n') throw_damaged();
    const std::string_view key = records.substr(space + 1, equals - space - 1);
    const std::string_view value = records.substr(equals + 1, length - equals - 2);
    if (key == "path") extension.path = value;
    if (key == "size") extension.bytes = decimal(value);
    if (key.rfind("GNU.sparse", 0) == 0) throw Error("tar made it with --sparse");
    records.remove_prefix(length);
  }
}

std::string path_in(const TarHeader& header) {
  const std::string_view prefix =
      format::tar_text(header.magic) == "ustar" ? format::tar_text(header.prefix) : "";
  return fmt::format("{}{}{}", prefix, prefix.empty() ? "" : "/", format::tar_text(header.name));
}

// No such member could do harm here, but whoever made the pack hopes that tar will get it.
void check(const Member& member) {
  const std::filesystem::path& path = member.path;
  if (path.is_absolute() || std::find(path.begin(), path.end(), "..") != path.end())
    throw Error(fmt::format("\"{}\" lies outside its folder", path.string()));
  if (member.type != TarHeader::plain_file && member.type != TarHeader::folder)
    throw Error(fmt::format("\"{}\" is not a plain file", path.string()));
}

class Unpacker {
 public:
  explicit Unpacker(Decompressor read) : read_(std::move(read)) {}

  Pack unpack() {
    Pack pack;
    while (const std::optional<Member> member = next_member()) {
      check(*member);
      const std::string name = member->path.filename();
      const bool is_kept = member->type == TarHeader::plain_file && format::belongs_to_run(name);
      if (is_kept && !pack.emplace(name, scratch_.next(member->bytes)).second)
        throw Error(fmt::format("it holds {} twice", name));
      if (pack.size() > most_packed_files)
        throw Error(fmt::format("it holds over {} files", most_packed_files));
      pass(member->bytes, is_kept);
      pass(format::tar_padding(member->bytes), false);
    }
    // The checksum comes last.
    while (const std::size_t bytes = read_(buffer_.data(), buffer_.size())) scratch_.count(bytes);
    return pack;
  }

 private:
  std::optional<Member> next_member() {
    Extension extension;
    for (TarHeader header = next_header(); header.bytes() != TarHeader().bytes();
         header = next_header()) {
      const auto bytes = format::tar_number(header.size);
      if (!bytes || format::tar_number(header.checksum) != format::tar_checksum(header))
        throw_damaged();
      if (header.type == TarHeader::pax_records || header.type == TarHeader::pax_defaults) {
        read_pax_records(next_text(*bytes), extension);
      } else if (header.type == TarHeader::long_name) {
        const std::string_view text = next_text(*bytes);
        extension.path = text.substr(0, text.find('\0'));
      } else {
        return Member{extension.path.value_or(path_in(header)), extension.bytes.value_or(*bytes),
                      header.type};
      }
    }
    return std::nullopt;
  }

  /// It lasts until the next read.
  std::string_view next_text(std::uint64_t bytes) {
    if (bytes > buffer_.size()) throw_damaged();
    pass(bytes + format::tar_padding(bytes), false);
    return std::string_view(buffer_).substr(0, bytes);
  }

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

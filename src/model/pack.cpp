// SPDX-License-Identifier: Apache-2.0
#include "model/pack.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <map>
#include <system_error>

#include "format/affixes.hpp"
#include "format/run.hpp"
#include "model/archive.hpp"
#include "model/error.hpp"

namespace quern::model {
namespace {

using Member = ArchiveReader::Member;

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

  /// No pack may expand to more, so that a small one cannot fill the disk or keep its reader busy
  /// for hours.
  [[nodiscard]] std::uint64_t room() const { return room_; }

  /// Copies the member that `archive` has come to.
  Extent add(ArchiveReader& archive, const Member& member) {
    const std::uint64_t start = end_;
    if (member.bytes > room_ - end_) fail(ENOSPC);
    while (const std::size_t bytes = archive.read(buffer_.data(), buffer_.size()))
      append({buffer_.data(), bytes});
    return file_.part(start, end_ - start);
  }

  [[noreturn]] void fail(int error) const {
    throw std::system_error(error, std::generic_category(), folder_);
  }

 private:
  void append(std::string_view bytes) {
    if (bytes.size() > room_ - end_) fail(ENOSPC);
    end_ += bytes.size();
    while (!bytes.empty()) {
      const ssize_t count = write(file_.descriptor(), bytes.data(), bytes.size());
      if (count < 0 && errno != EINTR) fail(errno);
      bytes.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    }
  }

  std::string folder_;
  Extent file_;
  std::uint64_t end_ = 0;
  std::uint64_t room_ = 0;
  std::string buffer_ = std::string(std::size_t{256} << 10U, '\0');
};

bool has_name_of_run_file(const Member& member) {
  return format::belongs_to_run(member.path.filename().string());
}

// No such member could do harm here, but whoever made the pack hopes that tar will get it.
void check(const Member& member) {
  const std::filesystem::path& path = member.path;
  if (path.is_absolute() || std::find(path.begin(), path.end(), "..") != path.end())
    throw Error(fmt::format("\"{}\" lies outside its folder", path.string()));
  if (member.type == Member::Type::other && has_name_of_run_file(member))
    throw Error(fmt::format("\"{}\" is not a plain file", path.string()));
}

bool is_of_run(const Member& member) {
  return member.type == Member::Type::file && has_name_of_run_file(member);
}

/// By folder, each with a slash at its end.
using Packs = std::map<std::string, Pack>;

Packs unpack(Extent file, ArchiveKind kind) {
  Scratch scratch;
  Packs packs;
  std::size_t files = 0;
  try {
    ArchiveReader archive(std::move(file), kind, scratch.room());
    while (const std::optional<Member> member = archive.next()) {
      check(*member);
      if (!is_of_run(*member)) continue;
      const std::string name = member->path.filename();
      Pack& pack = packs[member->path.lexically_normal().remove_filename()];
      if (!pack.emplace(name, scratch.add(archive, *member)).second)
        throw Error(fmt::format("it holds {} twice", name));
      if (++files > most_packed_files)
        throw Error(fmt::format("it holds over {} files", most_packed_files));
    }
  } catch (const ArchiveReader::TooLarge&) {
    scratch.fail(ENOSPC);
  }
  return packs;
}

Packs unpack(const std::filesystem::path& path) {
  Extent file = File{path}.open();
  try {
    return unpack(std::move(file), archive_kind_of(path).value_or(ArchiveKind::tar));
  } catch (const Error& error) {
    throw Error(
        fmt::format("cannot read the pack {}: {}. Copy it again, or make it again with quern pack.",
                    path.string(), error.what()));
  } catch (const std::system_error& error) {
    throw Error(fmt::format("cannot unpack {} in {}. Set TMPDIR to a folder with more room.",
                            path.string(), error.what()));
  }
}

}  // namespace

bool is_archive(const std::filesystem::path& path) { return archive_kind_of(path).has_value(); }

bool holds_packed_run(const std::filesystem::path& path) {
  const std::optional<ArchiveKind> kind = archive_kind_of(path);
  // No export is compressed with zstd, so even a damaged file of that kind counts.
  if (!kind || kind == ArchiveKind::tar_zstd) return kind.has_value();
  try {
    ArchiveReader archive(File{path}.open(), *kind, UINT64_MAX);
    while (const std::optional<Member> member = archive.next()) {
      if (is_of_run(*member)) return true;
    }
    return false;
  } catch (const Error&) {
    return false;
  }
}

// As on disk, what lies in folders within the run's is no part of it.
Pack read_pack(const std::filesystem::path& path) {
  Packs packs = unpack(path);
  if (packs.empty()) return {};
  const std::string& first = packs.begin()->first;
  if (const std::string& last = packs.rbegin()->first; !format::starts_with(last, first)) {
    throw Error(
        fmt::format(R"({} holds several runs, such as "{}" and "{}". Unpack it, and name one.)",
                    path.string(), first, last));
  }
  return std::move(packs.begin()->second);
}

}  // namespace quern::model

// SPDX-License-Identifier: Apache-2.0
#include "model/archive.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>

#include <clocale>

#include "format/affixes.hpp"
#include "model/error.hpp"
#include "model/file.hpp"

namespace quern::model {
namespace {

constexpr std::size_t read_ahead_bytes = std::size_t{128} << 10U;

// libarchive converts names to the thread's locale, and drops those that do not fit in "C".
int read_header(archive* members, archive_entry** entry) {
  static auto* const utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  auto* const before = uselocale(utf8);
  const int status = archive_read_next_header(members, entry);
  uselocale(before);
  return status;
}

ArchiveReader::Member::Type type_of(archive_entry* entry) {
  using Type = ArchiveReader::Member::Type;
  if (archive_entry_filetype(entry) == AE_IFDIR) return Type::folder;
  const bool is_file =
      archive_entry_filetype(entry) == AE_IFREG && archive_entry_hardlink(entry) == nullptr;
  return is_file ? Type::file : Type::other;
}

}  // namespace

std::optional<ArchiveKind> archive_kind_of(const std::filesystem::path& path) try {
  constexpr std::size_t tar_magic_at = 257;
  const std::string start = File{path}.read(tar_magic_at + 5);
  if (format::starts_with(start, "\x28\xB5\x2F\xFD")) return ArchiveKind::tar_zstd;
  if (format::starts_with(start, "\x1F\x8B")) return ArchiveKind::tar_gzip;
  if (format::starts_with(start, "PK\x03\x04")) return ArchiveKind::zip;
  if (start.size() > tar_magic_at && start.substr(tar_magic_at) == "ustar") return ArchiveKind::tar;
  return std::nullopt;
} catch (const UnreadableFile&) {
  return std::nullopt;
}

// A libarchive that lacks a filter warns that it would run a program in its place.
bool can_expand(ArchiveKind kind) {
  if (kind == ArchiveKind::tar) return true;
  archive* const trial = archive_read_new();
  const int status = kind == ArchiveKind::tar_zstd ? archive_read_support_filter_zstd(trial)
                                                   : archive_read_support_filter_gzip(trial);
  archive_read_free(trial);
  return status == ARCHIVE_OK;
}

ArchiveReader::ArchiveReader(Extent file, ArchiveKind kind, std::uint64_t most_bytes)
    : file_(std::move(file)),
      most_bytes_(most_bytes),
      stream_(archive_read_new(), archive_read_free),
      members_(archive_read_new(), archive_read_free) {
  if (!stream_ || !members_) throw std::bad_alloc();
  if (kind != ArchiveKind::zip) {
    open_tar(kind);
  } else if (archive_read_support_format_zip_seekable(members_.get()) != ARCHIVE_OK ||
             archive_read_open_fd(members_.get(), file_.descriptor(), read_ahead_bytes) !=
                 ARCHIVE_OK) {
    fail();
  }
}

// One reader expands and another finds the members. A single one would not let the expanded bytes
// be counted, and would stop short of the checksum at their end.
void ArchiveReader::open_tar(ArchiveKind kind) {
  archive* const stream = stream_.get();
  if (kind != ArchiveKind::tar) {
    const bool is_zstd = kind == ArchiveKind::tar_zstd;
    if (!can_expand(kind))
      throw std::runtime_error(
          fmt::format("quern's libarchive was built without {0}. Unpack the run with tar -xf, or "
                      "install a libarchive with {0}.",
                      is_zstd ? "zstd" : "zlib"));
    // Left to choose, it would also expand compression within compression.
    if (archive_read_append_filter(stream, is_zstd ? ARCHIVE_FILTER_ZSTD : ARCHIVE_FILTER_GZIP) !=
        ARCHIVE_OK)
      fail();
  }
  const auto pull = [](archive* /*members*/, void* self, const void** block) {
    return static_cast<ArchiveReader*>(self)->expand(block);
  };
  archive_entry* whole = nullptr;
  if (archive_read_support_format_raw(stream) != ARCHIVE_OK ||
      archive_read_open_fd(stream, file_.descriptor(), read_ahead_bytes) != ARCHIVE_OK ||
      archive_read_next_header(stream, &whole) != ARCHIVE_OK ||
      archive_read_support_format_tar(members_.get()) != ARCHIVE_OK ||
      archive_read_open(members_.get(), this, nullptr, pull, nullptr) != ARCHIVE_OK)
    fail();
  is_tar_ = true;
}

ssize_t ArchiveReader::expand(const void** block) noexcept {
  std::size_t bytes = 0;
  la_int64_t offset = 0;
  const int status = archive_read_data_block(stream_.get(), block, &bytes, &offset);
  if (status == ARCHIVE_EOF) return 0;
  expanded_bytes_ += bytes;
  return status == ARCHIVE_OK && expanded_bytes_ <= most_bytes_ ? static_cast<ssize_t>(bytes) : -1;
}

void ArchiveReader::fail() const {
  if (expanded_bytes_ > most_bytes_) throw TooLarge{};
  const char* reason = archive_error_string(stream_.get());
  if (reason == nullptr) reason = archive_error_string(members_.get());
  throw Error(fmt::format("it is damaged or cut short, or holds no tar or zip archive{}",
                          reason != nullptr ? fmt::format(" ({})", reason) : ""));
}

std::optional<ArchiveReader::Member> ArchiveReader::next() {
  archive_entry* entry = nullptr;
  const int status = read_header(members_.get(), &entry);
  if (status == ARCHIVE_EOF) {
    const void* block = nullptr;
    while (const ssize_t bytes = is_tar_ ? expand(&block) : 0) {
      if (bytes < 0) fail();
    }
    return std::nullopt;
  }
  // It warns of what a run has no use for, such as an owner's name in another encoding.
  if ((status != ARCHIVE_OK && status != ARCHIVE_WARN) ||
      archive_entry_pathname(entry) == nullptr || archive_entry_size(entry) < 0)
    fail();
  return Member{archive_entry_pathname(entry),
                static_cast<std::uint64_t>(archive_entry_size(entry)), type_of(entry)};
}

std::size_t ArchiveReader::read(char* bytes, std::size_t most) {
  const la_ssize_t count = archive_read_data(members_.get(), bytes, most);
  if (count < 0) fail();
  return static_cast<std::size_t>(count);
}

}  // namespace quern::model

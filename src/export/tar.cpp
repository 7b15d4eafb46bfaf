// SPDX-License-Identifier: Apache-2.0
#include "export/tar.hpp"

#include <archive.h>
#include <archive_entry.h>

#include "export/job.hpp"

namespace quern::exports {

TarWriter::TarWriter(Dialect dialect, Sink sink)
    : sink_(std::move(sink)), archive_(archive_write_new(), archive_write_free) {
  if (!archive_) throw std::bad_alloc();
  const auto push = [](archive* /*archive*/, void* self, const void* bytes, std::size_t count) {
    static_cast<TarWriter*>(self)->pass_on({static_cast<const char*>(bytes), count});
    return static_cast<la_ssize_t>(count);
  };
  check((dialect == Dialect::gnu ? archive_write_set_format_gnutar(archive_.get())
                                 : archive_write_set_format_ustar(archive_.get())) == ARCHIVE_OK &&
        archive_write_set_bytes_per_block(archive_.get(), 0) == ARCHIVE_OK &&
        archive_write_open(archive_.get(), this, nullptr, push, nullptr) == ARCHIVE_OK);
}

void TarWriter::pass_on(std::string_view bytes) noexcept try {
  if (sink_ && !failure_) sink_(bytes);
} catch (...) {
  failure_ = std::current_exception();
}

void TarWriter::check(bool succeeded) const {
  if (failure_) std::rethrow_exception(failure_);
  if (succeeded) return;
  const char* reason = archive_error_string(archive_.get());
  throw WriteError(reason != nullptr ? reason : "libarchive failed");
}

void TarWriter::begin_file(const std::string& path, std::uint64_t bytes, std::int64_t unix_time_s) {
  const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(),
                                                                            archive_entry_free);
  if (!entry) throw std::bad_alloc();
  archive_entry_set_pathname(entry.get(), path.c_str());
  archive_entry_set_mode(entry.get(), AE_IFREG | 0644U);
  archive_entry_set_size(entry.get(), static_cast<la_int64_t>(bytes));
  archive_entry_set_mtime(entry.get(), unix_time_s, 0);
  check(archive_write_header(archive_.get(), entry.get()) == ARCHIVE_OK);
}

void TarWriter::write(std::string_view bytes) {
  // libarchive takes at most 2 GiB in one call.
  while (!bytes.empty()) {
    const la_ssize_t count = archive_write_data(archive_.get(), bytes.data(), bytes.size());
    check(count > 0);
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

void TarWriter::end_file() { check(archive_write_finish_entry(archive_.get()) == ARCHIVE_OK); }

void TarWriter::close() { check(archive_write_close(archive_.get()) == ARCHIVE_OK); }

}  // namespace quern::exports

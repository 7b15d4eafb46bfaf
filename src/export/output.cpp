// SPDX-License-Identifier: Apache-2.0
#include "export/output.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <nlohmann/json.hpp>
#include <system_error>
#include <utility>

#include "options/values.hpp"
#include "text/text.hpp"

namespace quern::exports {
namespace {

template <typename Result>
Result checked(Result result) {
  if (result < 0) throw std::system_error(errno, std::generic_category());
  return result;
}

}  // namespace

std::optional<int> descriptor_named(const std::filesystem::path& path) {
  if (path == "/dev/stdout") return STDOUT_FILENO;
  if (path == "/dev/stderr") return STDERR_FILENO;
  if (path.parent_path() != "/dev/fd" && path.parent_path() != "/proc/self/fd") return std::nullopt;
  return options::parse_number(path.filename().string());
}

Output::Output(const std::filesystem::path& path)
    : descriptor_(checked(descriptor_named(path)
                              ? dup(*descriptor_named(path))
                              : open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666))) {
  buffer_.reserve(2 * buffer_bytes);
}

Output::~Output() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

void Output::print_erased(fmt::string_view pattern, fmt::format_args arguments) {
  fmt::vformat_to(fmt::appender(buffer_), pattern, arguments);
  flush_if_full();
}

void Output::flush() {
  for (std::size_t done = 0; done < buffer_.size();) {
    done += static_cast<std::size_t>(
        checked(::write(descriptor_, buffer_.data() + done, buffer_.size() - done)));
  }
  buffer_.clear();
}

void Output::seek(std::uint64_t offset) {
  flush();
  checked(lseek(descriptor_, static_cast<off_t>(offset), SEEK_SET));
}

void Output::close() {
  flush();
  checked(::close(std::exchange(descriptor_, -1)));
}

std::string json_string(std::string_view bytes) { return nlohmann::json(as_utf8(bytes)).dump(); }

}  // namespace quern::exports

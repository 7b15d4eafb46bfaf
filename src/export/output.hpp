// SPDX-License-Identifier: Apache-2.0
// A file that is written through a buffer. Whatever fails throws std::system_error.
#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

namespace quern::exports {

/// For /dev/stdout, /dev/fd/3 and their kin. Opening those anew would lose their place in a file.
std::optional<int> descriptor_named(const std::filesystem::path& path);

class Output {
 public:
  explicit Output(const std::filesystem::path& path);
  ~Output();
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;

  [[gnu::always_inline]] void write(std::string_view bytes) {
    buffer_.append(bytes);
    flush_if_full();
  }

  /// `fill` gets room for `most_bytes` in the buffer itself, and returns the end of what it wrote.
  template <typename Fill>
  [[gnu::always_inline]] void write_in_place(std::size_t most_bytes, Fill fill) {
    const std::size_t start = buffer_.size();
    buffer_.resize(start + most_bytes);
    buffer_.resize(static_cast<std::size_t>(fill(&buffer_[start]) - buffer_.data()));
    flush_if_full();
  }

  /// In this machine's byte order.
  template <typename Number>
  void write_binary(Number number) {
    static_assert(std::is_arithmetic_v<Number>);
    write({reinterpret_cast<const char*>(&number), sizeof number});
  }

  template <typename... Arguments>
  void print(fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
#if FMT_VERSION >= 100000
    print_erased(pattern.get(), fmt::make_format_args(arguments...));
#else
    print_erased(pattern, fmt::make_format_args(arguments...));
#endif
  }

  /// What is skipped reads as zeros.
  void seek(std::uint64_t offset);

  /// The file is whole only if this returns.
  void close();

 private:
  static constexpr std::size_t buffer_bytes = std::size_t{256} << 10U;

  /// Out of line, or each exporter would compile all of fmt.
  void print_erased(fmt::string_view pattern, fmt::format_args arguments);
  void flush_if_full() {
    if (buffer_.size() >= buffer_bytes) flush();
  }
  void flush();

  int descriptor_;
  fmt::memory_buffer buffer_;
};

/// Any bytes as a JSON string, with its quotes.
std::string json_string(std::string_view bytes);

}  // namespace quern::exports

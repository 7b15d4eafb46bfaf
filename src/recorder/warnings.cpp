// SPDX-License-Identifier: Apache-2.0
#include "recorder/warnings.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <cstring>

#include "recorder/io.hpp"
#include "recorder/site/choice.hpp"

namespace quern::recorder {

std::string describe_error(int error) {
  std::array<char, 128> buffer{};
  return strerror_r(error, buffer.data(), buffer.size());
}

void warn(std::string_view message) {
  if (site::is_in_charge()) return;
  const HarmlessIo harmless;
  write_all(STDERR_FILENO, std::string("quern: ").append(message).append("\n"));
}

std::string cannot_write(std::string_view path, int error, std::string_view consequence) {
  return std::string("cannot write ")
      .append(path)
      .append(": ")
      .append(describe_error(error))
      .append(". The program goes on; ")
      .append(consequence)
      .append(".");
}

void warn_cannot_write(std::string_view path, int error, std::string_view consequence) {
  static std::atomic<bool> warned{false};
  if (!warned.exchange(true)) warn(cannot_write(path, error, consequence));
}

}  // namespace quern::recorder

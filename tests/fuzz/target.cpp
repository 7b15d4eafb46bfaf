// SPDX-License-Identifier: Apache-2.0
#include "target.hpp"

#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <fstream>
#include <map>
#include <string>

#include "format/run.hpp"
#include "model/error.hpp"

namespace quern::fuzzing {
namespace {

namespace fs = std::filesystem;

fs::path own_folder() {
  return fs::temp_directory_path() / ("quern-fuzz-" + std::to_string(getpid()));
}

std::string_view take_until(std::string_view& text, std::string_view mark) {
  const std::string_view before = text.substr(0, text.find(mark));
  text.remove_prefix(std::min(before.size() + mark.size(), text.size()));
  return before;
}

std::string with_zeros(std::string_view text) {
  std::string bytes(take_until(text, "\365ZERO"));
  while (!text.empty()) {
    bytes.append(std::size_t{32} * static_cast<unsigned char>(text.front()), '\0');
    text.remove_prefix(1);
    bytes += take_until(text, "\365ZERO");
  }
  return bytes;
}

using Target = void (*)(std::string_view input);

Target chosen_target() {
  const std::map<std::string_view, Target> targets{
      {"executable", fuzz_executable}, {"labels", fuzz_labels},
      {"manifest", fuzz_manifest},     {"pack", fuzz_pack},
      {"profile", fuzz_profile},       {"results", fuzz_results},
      {"settings", fuzz_settings},     {"trace", fuzz_trace},
      {"unwind", fuzz_unwind}};
  const char* name = std::getenv("FUZZ_TARGET");
  const auto found = targets.find(name != nullptr ? name : "");
  if (found != targets.end()) return found->second;
  std::fputs("Set FUZZ_TARGET to the name of a file in tests/fuzz, such as pack.\n", stderr);
  std::_Exit(2);
}

}  // namespace

fs::path write_file(std::string_view name, std::string_view contents) {
  fs::create_directory(own_folder());
  fs::path path = own_folder() / name;
  std::ofstream(path, std::ios::binary) << contents;
  return path;
}

model::Run run_from(std::string_view input) {
  for (int files = 0; files < 12 && !input.empty(); ++files) {
    std::string_view file = take_until(input, "\365FILE");
    const std::string_view name = take_until(file, "\n");
    if (format::belongs_to_run(name) &&
        name.find_first_of(std::string_view("/\0", 2)) == std::string_view::npos &&
        name.size() < 99)
      write_file(name, with_zeros(file));
  }
  return model::open_run(own_folder());
}

}  // namespace quern::fuzzing

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static const auto target = quern::fuzzing::chosen_target();
  try {
    target({reinterpret_cast<const char*>(bytes), size});
  } catch (const quern::model::Error&) {
    // A refusal is a right answer.
  }
  std::filesystem::remove_all(quern::fuzzing::own_folder());
  return 0;
}

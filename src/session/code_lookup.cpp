// SPDX-License-Identifier: Apache-2.0
#include "session/code_lookup.hpp"

#include <fstream>
#include <map>
#include <vector>

#include "format/run.hpp"
#include "launch/whole_file.hpp"

namespace quern::session {
namespace {

/// Reads only files that a binary on this machine names, never one that a stored run does. A run
/// from someone else could otherwise put any of the reader's files into a page.
class SourceFiles {
 public:
  void allow(const std::string& file, std::string_view binary) {
    if (!file.empty()) files_.try_emplace(file, Source{binary, {}});
  }

  std::optional<std::string> text_of(const std::string& file, std::uint32_t line) {
    const auto found = files_.find(file);
    if (found == files_.end()) return std::nullopt;
    auto& [binary, lines] = found->second;
    if (!lines) lines = lines_of(file, binary);
    return line - 1 < lines->size() ? std::optional((*lines)[line - 1]) : std::nullopt;
  }

 private:
  struct Source {
    std::filesystem::path binary;
    std::optional<std::vector<std::string>> lines;
  };

  // A file that was edited since the build has other lines at those numbers.
  static std::vector<std::string> lines_of(const std::filesystem::path& file,
                                           const std::filesystem::path& binary) {
    constexpr std::size_t longest_line = 400;
    std::vector<std::string> lines;
    std::error_code ignored;
    if (!is_regular_file(file, ignored) ||
        last_write_time(file, ignored) > last_write_time(binary, ignored))
      return lines;
    std::ifstream stream(file);
    for (std::string line; std::getline(stream, line);)
      lines.push_back(line.substr(0, std::min(line.find_last_not_of(" \t\r") + 1, longest_line)));
    return lines;
  }

  std::map<std::string, Source> files_;
};

}  // namespace

model::Run with_code_lookup(model::Run run, std::shared_ptr<symbols::Binaries> binaries) {
  const auto files = std::make_shared<SourceFiles>();
  run.symbols->resolve_others_with([=](const model::Module& module, std::uint64_t address) {
    symbols::Binary* binary = binaries->find(module);
    auto frames = binary != nullptr ? std::optional(binary->frames_at(address)) : std::nullopt;
    if (!frames) return frames;
    for (const model::SourceFrame& frame : *frames) files->allow(frame.file, module.path);
    return frames;
  });
  run.explain_inputs->take_others_from(
      {[binaries = std::move(binaries)](const model::Module& module, std::uint64_t address) {
         symbols::Binary* binary = binaries->find(module);
         return binary != nullptr ? binary->code_around(address) : std::nullopt;
       },
       [=](const std::string& file, std::uint32_t line) { return files->text_of(file, line); }});
  return run;
}

void store_looked_up(const model::Run& run) try {
  if (const std::optional<std::string> text = run.symbols->text_if_grown())
    launch::replace_file(run.file(format::symbols_name).path, *text);
  if (const std::optional<std::string> text = run.explain_inputs->text_if_grown())
    launch::replace_file(run.file(format::explain_name).path, *text);
} catch (const std::exception&) {
  // Whoever reads the run looks them up again.
}

}  // namespace quern::session

// SPDX-License-Identifier: Apache-2.0
#include "cli/named_run.hpp"

#include "format/run.hpp"
#include "launch/whole_file.hpp"

namespace quern::cli {

NamedRun::NamedRun(model::Run run, std::shared_ptr<symbols::Binaries> binaries)
    : run_(std::move(run)) {
  run_.symbols->resolve_others_with(
      [binaries = std::move(binaries)](const model::Module& module, std::uint64_t address) {
        symbols::Binary* binary = binaries->find(module);
        return binary != nullptr ? std::optional(binary->frames_at(address)) : std::nullopt;
      });
}

NamedRun::~NamedRun() {
  namespace fs = std::filesystem;
  try {
    const std::optional<std::string> text = run_.symbols->text_if_grown();
    const model::File file = run_.file(format::symbols_name);
    if (!text || file.pack) return;
    // Reading a run must not make it the newest.
    const fs::path folder = fs::absolute(file.path).parent_path();
    const fs::file_time_type written = fs::last_write_time(folder);
    launch::replace_file(file.path, *text);
    fs::last_write_time(folder, written);
  } catch (const std::exception&) {
    // They are looked up again next time.
  }
}

}  // namespace quern::cli

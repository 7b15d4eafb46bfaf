// SPDX-License-Identifier: Apache-2.0
#include "session/sample_names.hpp"

#include "format/run.hpp"
#include "launch/whole_file.hpp"

namespace quern::session {

model::Run with_sample_names(model::Run run, std::shared_ptr<symbols::Binaries> binaries) {
  run.symbols->resolve_others_with(
      [binaries = std::move(binaries)](const model::Module& module, std::uint64_t address) {
        symbols::Binary* binary = binaries->find(module);
        return binary != nullptr ? std::optional(binary->frames_at(address)) : std::nullopt;
      });
  return run;
}

void store_sample_names(const model::Run& run) try {
  if (const std::optional<std::string> text = run.symbols->text_if_grown())
    launch::replace_file(run.file(format::symbols_name).path, *text);
} catch (const std::exception&) {
  // Whoever reads the run looks them up again.
}

}  // namespace quern::session

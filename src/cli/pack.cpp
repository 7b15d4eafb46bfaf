// SPDX-License-Identifier: Apache-2.0
// quern pack: writes a run as one compressed file.
#include <unistd.h>

#include <memory>

#include "analysis/summarise.hpp"
#include "cli/flags.hpp"
#include "session/export_file.hpp"

namespace quern::cli {
namespace {

int pack(const RunChoice& choice, const session::ExportFile& file) {
  const exports::Format& format = exports::pack_format();
  if (file.path == "-" && isatty(STDOUT_FILENO) != 0)
    throw std::runtime_error("a pack is not for a terminal. Give -o a file, or pipe it on.");
  const model::Run run = choice.open();
  // This also names the samples, so that the pack needs none of this machine's files.
  const analysis::Summary summary = analysis::summarise(run);
  session::pass_on_warnings(summary, true);
  file.write({{summary, &run}}, format);
  return 0;
}

}  // namespace

Command pack_command() {
  const auto choice = std::make_shared<RunChoice>();
  const auto file = std::make_shared<session::ExportFile>();
  return {
      "pack",
      "[RUN] [-o FILE]",
      "Write a run as one compressed file, which every command reads",
      {choice->path_argument(), output_flag(*file),
       switch_for(file->replaces_packs, "--force", "Replace a pack of that name"),
       quiet_flag(*file)},
      false,
      [choice, file](const std::vector<std::string>& /*program*/) { return pack(*choice, *file); }};
}

}  // namespace quern::cli

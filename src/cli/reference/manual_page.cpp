// SPDX-License-Identifier: Apache-2.0
#include <fmt/format.h>

#include "cli/reference/reference.hpp"
#include "format/build.hpp"
#include "text/text.hpp"

namespace quern::cli {
namespace {

constexpr std::string_view opening = R"(.nh
.ad l
.SH NAME
quern \- show where a Kokkos program's time and memory go
.SH DESCRIPTION
.B quern run \-\- ./app
runs a program as it is, prints its costliest kernels with advice, and keeps a
.IR run ,
a directory that the other subcommands read. The run survives the program's death.
)";

constexpr std::string_view closing = R"(.SH EXIT STATUS
.B run
and
.B causal
end as their command ended. Otherwise the status is 0, or 1 for a failed gate or a problem that
.B doctor
found, 2 for an error, or 3 for a gate with too little data.
.SH ENVIRONMENT
Each recording option of
.B run
has the variable that its entry names.
.TP
.B NO_COLOR
Print no colours.
.TP
.B TMPDIR
Where live profiles lie while a run is on a network file system, and where a pack is read.
.SH SEE ALSO
.BR quern\-sedov (1),
.BR quern\-fft\-bench (1),
and the manual in the installation's
.IR share/doc/quern .)";

std::string as_roff(std::string_view text) {
  return "\\&" + replace_all(replace_all(text, "\\", "\\e"), "-", "\\-");
}

std::string manual_entry(std::string_view names, std::string_view value, std::string_view help) {
  return fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", as_roff(replace_all(names, ",", ", ")),
                     as_roff(value), as_roff(help));
}

}  // namespace

std::string manual_page(const Interface& interface) {
  std::string text =
      fmt::format(".TH QUERN 1 \"\" \"quern " QUERN_VERSION "\"\n{}.SH OPTIONS\n", opening);
  for (const Query& query : interface.queries) text += manual_entry(query.flag, "", query.help);
  text += ".SH SUBCOMMANDS\n";
  for (const Command& command : interface.commands) {
    text += fmt::format(".SS quern {} {}\n{}.\n", command.name, as_roff(command.usage),
                        as_roff(command.help));
    for (const Flag& flag : command.flags)
      text += manual_entry(flag.names, flag.is_positional() ? "" : flag.value, flag.help);
  }
  return text.append(closing);
}

}  // namespace quern::cli

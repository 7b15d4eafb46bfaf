// SPDX-License-Identifier: Apache-2.0
#include <fmt/format.h>

#include "cli/flags.hpp"
#include "cli/reference/reference.hpp"
#include "text/text.hpp"

namespace quern::cli {
namespace {

std::string choices_of(const Flag& flag) {
  const std::string list = flag.choices != nullptr ? flag.choices() : flag.value;
  return list.find('|') != std::string::npos ? replace_all(list, "|", " ") : "";
}

bool takes_path(const Flag& flag) { return flag.value == "FILE" || flag.value == "DIR"; }

std::vector<const Flag*> named_flags(const Command& command) {
  std::vector<const Flag*> flags;
  for (const Flag& flag : command.flags) {
    if (!flag.is_positional()) flags.push_back(&flag);
  }
  return flags;
}

// It needs nothing of the bash-completion package, which many clusters lack. Bash makes a word of
// the "=" in --format=csv. An empty reply leaves the files to Bash.
constexpr std::string_view bash_frame = R"sh(_quern() {
  local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} flags choices at
  [[ $word == = ]] && word=
  [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD - 2]}
  COMPREPLY=()
  for ((at = 2; at < COMP_CWORD; at++)); do
    [[ ${COMP_WORDS[at]} == -- ]] || continue
    if declare -F _command_offset > /dev/null; then
      _command_offset $((at + 1))
    elif ((at + 1 == COMP_CWORD)) && [[ $word != */* ]]; then
      mapfile -t COMPREPLY < <(compgen -c -- "$word")
    fi
    return 0
  done
  case $COMP_CWORD,${COMP_WORDS[1]},$before in
@CASES@  esac
  [[ $word == -* ]] && choices=${flags-}
  mapfile -t COMPREPLY < <(compgen -W "${choices-}" -- "$word")
}
complete -o default -F _quern quern)sh";

constexpr std::string_view zsh_frame = R"sh(#compdef quern
_quern() {
  if ((CURRENT == 2)); then
    local -a first=(
@FIRST@    )
    _describe subcommand first
    return
  fi
  shift words
  ((CURRENT--))
  local divider=${words[(i)--]}
  if ((divider < CURRENT)); then
    shift divider words
    ((CURRENT -= divider))
    _normal
    return
  fi
  case $words[1] in
@CASES@  esac
}
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then _quern "$@"; else compdef _quern quern; fi)sh";

std::string zsh_specification(const Flag& flag, const std::string& name) {
  std::string help = flag.help;
  for (const char* special : {"\\", "[", "]", ":"})
    help = replace_all(help, special, fmt::format("\\{}", special));
  if (flag.value.empty()) return fmt::format("{}[{}]", name, help);
  const std::string choices = choices_of(flag);
  return fmt::format("*{}{}[{}]:{}:{}", name, name.size() > 2 ? "=" : "", help,
                     replace_all(flag.value, ":", "\\:"),
                     takes_path(flag)  ? "_files"
                     : choices.empty() ? " "
                                       : "(" + choices + ")");
}

std::string fish_word(std::string_view text) {
  return "'" + replace_all(replace_all(text, "\\", "\\\\"), "'", "\\'") + "'";
}

}  // namespace

std::string bash_completion(const Interface& interface) {
  std::string names;
  std::string queries;
  for (const Command& command : interface.commands) names += " " + command.name;
  for (const Query& query : interface.queries) queries += " " + query.flag;
  std::string cases =
      fmt::format("    1,*) choices='{}' flags='--help{}' ;;\n", names.substr(1), queries);
  for (const Command& command : interface.commands) {
    std::string flags;
    for (const Flag* flag : named_flags(command)) {
      for (const std::string& name : items_of(flag->names)) {
        flags += " " + name;
        if (const std::string choices = choices_of(*flag); !choices.empty())
          cases += fmt::format("    *,{},{}) choices='{}' ;;\n", command.name, name, choices);
      }
    }
    cases += fmt::format("    *,{},*) flags='--help{}' ;;\n", command.name, flags);
  }
  return replace_all(bash_frame, "@CASES@", cases);
}

std::string zsh_completion(const Interface& interface) {
  std::string first;
  std::string cases;
  for (const Command& command : interface.commands) {
    first += fmt::format("      {}\n", shell_quoted(command.name + ":" + command.help));
    cases += fmt::format("    {}) _arguments --help", command.name);
    for (const Flag* flag : named_flags(command)) {
      for (const std::string& name : items_of(flag->names))
        cases += " \\\n      " + shell_quoted(zsh_specification(*flag, name));
    }
    cases += " '*:file:_files' ;;\n";
  }
  for (const Query& query : interface.queries)
    first += fmt::format("      {}\n", shell_quoted(query.flag + ":" + query.help));
  return replace_all(replace_all(zsh_frame, "@FIRST@", first), "@CASES@", cases);
}

std::string fish_completion(const Interface& interface) {
  std::string text = "complete -c quern -l help -d 'Print the options'";
  const auto add = [&](std::string_view condition, std::string_view what, std::string_view help) {
    text += fmt::format("\ncomplete -c quern -n '{}' {} -d {}", condition, what, fish_word(help));
  };
  for (const Query& query : interface.queries)
    add("__fish_use_subcommand", "-l " + query.flag.substr(2), query.help);
  for (const Command& command : interface.commands) {
    add("__fish_use_subcommand", "-f -a " + command.name, command.help);
    for (const Flag* flag : named_flags(command)) {
      std::string what = flag->value.empty() ? ""
                         : takes_path(*flag) ? "-r"
                                             : "-x -a " + fish_word(choices_of(*flag));
      for (const std::string& name : items_of(flag->names))
        what += name.size() > 2 ? " -l " + name.substr(2) : " -s " + name.substr(1);
      add("__fish_seen_subcommand_from " + command.name, what, flag->help);
    }
  }
  return text;
}

}  // namespace quern::cli

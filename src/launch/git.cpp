// SPDX-License-Identifier: Apache-2.0
#include "launch/git.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <sstream>

#include "format/run.hpp"

namespace quern::launch {
namespace {

// Nothing that the user typed is in `arguments`, so the shell has nothing to misread.
std::string output_of_git(const std::string& arguments) {
  const std::string command = "exec git " + arguments + " < /dev/null 2> /dev/null";
  // NOLINTNEXTLINE(bugprone-command-processor)
  const std::unique_ptr<FILE, int (*)(FILE*)> pipe(popen(command.c_str(), "re"), pclose);
  std::string text;
  std::array<char, 1U << 14U> piece{};
  while (pipe && std::feof(pipe.get()) == 0 && std::ferror(pipe.get()) == 0)
    text.append(piece.data(), std::fread(piece.data(), 1, piece.size(), pipe.get()));
  return text;
}

bool is_hexadecimal(const std::string& name) {
  return name.find_first_not_of("0123456789abcdef") == std::string::npos;
}

// A shorter one, such as a build's number, would often match some hash by chance.
constexpr std::size_t shortest_hash = 7;

std::vector<Commit> list_commits(const std::string& selection) {
  std::istringstream text(output_of_git("rev-list --format='%H %ct %s' " + selection + " --"));
  std::vector<Commit> commits;
  for (std::string heading, line; std::getline(text, heading) && std::getline(text, line);) {
    std::istringstream words(line);
    Commit& commit = commits.emplace_back();
    words >> commit.name >> commit.unix_s.emplace() >> std::ws;
    std::getline(words, commit.subject);
  }
  return commits;
}

std::optional<Commit> commit_in_variable(const std::string& variable) {
  const std::string name(format::read_variable(variable.c_str()));
  if (name.empty()) return std::nullopt;
  if (is_hexadecimal(name) && name.size() < shortest_hash) return Commit{name, {}, {}};
  const std::vector<Commit> found = list_commits("-1 --end-of-options \"$" + variable + "\"");
  return found.empty() ? Commit{name, {}, {}} : found.front();
}

// An installed program may be run from any checkout, and is not that checkout's code.
bool names_program_in_checkout(const std::vector<std::string>& command) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  fs::path root = fs::current_path(ignored);
  for (; !fs::exists(root / ".git", ignored); root = root.parent_path()) {
    if (!root.has_relative_path()) return false;
  }
  return std::any_of(command.begin(), command.end(), [&](const std::string& word) {
    return fs::is_regular_file(word, ignored) && access(word.c_str(), X_OK) == 0 &&
           fs::canonical(word, ignored).string().rfind((root / "").string(), 0) == 0;
  });
}

}  // namespace

std::optional<Commit> commit_under_test(const std::vector<std::string>& command) {
  if (auto commit = commit_in_variable("QUERN_COMMIT")) return commit;
  if (auto head =
          names_program_in_checkout(command) ? list_commits("-1 HEAD") : std::vector<Commit>{};
      !head.empty()) {
    if (!output_of_git("--no-optional-locks status --porcelain -uno --ignore-submodules=dirty")
             .empty())
      head.front().name += "-dirty";
    return head.front();
  }
  if (auto commit = commit_in_variable("GITHUB_SHA")) return commit;
  return commit_in_variable("CI_COMMIT_SHA");
}

std::vector<Commit> commits_apart_from(const std::string& hash) {
  if (!is_hexadecimal(hash) || hash.size() < shortest_hash) return {};
  return list_commits("--all --not " + hash);
}

std::vector<Commit> commits_in_order() { return list_commits("--all --date-order --reverse"); }

}  // namespace quern::launch

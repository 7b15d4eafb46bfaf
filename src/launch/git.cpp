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

// Nothing that the user typed is in `selection`, so the shell has nothing to misread.
std::vector<Commit> list_commits(const std::string& selection) {
  const std::string command =
      "exec git rev-list --format='%H %ct %s' " + selection + " -- < /dev/null 2> /dev/null";
  // NOLINTNEXTLINE(cert-env33-c)
  const std::unique_ptr<FILE, int (*)(FILE*)> pipe(popen(command.c_str(), "re"), pclose);
  if (!pipe) return {};
  std::stringstream text;
  std::array<char, 1U << 14U> piece{};
  while (const std::size_t size = std::fread(piece.data(), 1, piece.size(), pipe.get()))
    text.write(piece.data(), static_cast<std::streamsize>(size));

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
  if (names_program_in_checkout(command)) {
    if (const std::vector<Commit> head = list_commits("-1 HEAD"); !head.empty())
      return head.front();
  }
  if (auto commit = commit_in_variable("GITHUB_SHA")) return commit;
  return commit_in_variable("CI_COMMIT_SHA");
}

std::vector<Commit> commits_in_order() { return list_commits("--all --date-order --reverse"); }

}  // namespace quern::launch

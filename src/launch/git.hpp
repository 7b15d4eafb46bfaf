// SPDX-License-Identifier: Apache-2.0
// Asks git about the repository of the current folder. Without git or a repository, there is no
// answer and no error.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace quern::launch {

struct Commit {
  std::string name;                    ///< its hash, or whatever the user called it
  std::optional<std::int64_t> unix_s;  ///< when it was committed
  std::string subject;
};

/// HEAD's name ends in "-dirty" if a file was edited. The first of these that there is: the one in
/// QUERN_COMMIT, the HEAD of this folder's repository if the command names a program in that
/// repository, and the one that a CI service checked out.
std::optional<Commit> commit_under_test(const std::vector<std::string>& command);

/// Those of any branch that the commit of this hash is not built on. None, if git does not know it.
std::vector<Commit> commits_apart_from(const std::string& hash);

/// Those of every branch, each after its parents.
std::vector<Commit> commits_in_order();

}  // namespace quern::launch

// SPDX-License-Identifier: Apache-2.0
// The functions and source lines of recorded addresses. A run keeps them, so that it can be read
// where the program is not.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/process.hpp"

namespace quern::model {

/// Begins the name of a lambda that has only its file to go by.
inline constexpr std::string_view lambda_in = "lambda in ";

struct SourceFrame {
  std::string function;  ///< demangled
  std::string file;      ///< empty, with a line of zero, if it is not known
  std::uint32_t line = 0;
};

/// What is at one address: a function, then those inlined into it. Empty if it has no symbol.
using SourceFrames = std::vector<SourceFrame>;

/// By which a run's files know a module: its build id, or else its path.
std::string key_of(const Module& module);

class Symbols {
 public:
  /// Returns nothing if the module's file is not to be had.
  using Resolve = std::function<std::optional<SourceFrames>(const Module&, std::uint64_t address)>;

  /// Throws UnreadableFile.
  static Symbols read(const File& file);

  void resolve_others_with(Resolve resolve) { resolve_ = std::move(resolve); }

  /// Null if the address is neither stored nor can be resolved.
  const SourceFrames* find(const Module& module, std::uint64_t address);

  /// The contents of their file, if they have grown since it was read.
  [[nodiscard]] std::optional<std::string> text_if_grown() const;

 private:
  std::map<std::string, std::map<std::uint64_t, SourceFrames>> by_module_;
  Resolve resolve_;
  bool has_grown_ = false;
};

}  // namespace quern::model

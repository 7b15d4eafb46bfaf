// SPDX-License-Identifier: Apache-2.0
// Looks addresses up in an executable or a library on this machine: in its debug information, which
// may be in other files, or else in its symbol table.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "model/explain_inputs.hpp"
#include "model/symbols.hpp"

namespace quern::symbols {

/// Whether quern was built with libdw.
bool can_name_code();

class Binary {
 public:
  /// A stretch of code whose addresses all have the same frames.
  struct Piece {
    std::uint64_t begin;
    std::uint64_t end;
  };

  /// Null if the file is missing or is not the one that ran, or if quern was built without libdw.
  static std::unique_ptr<Binary> open(const model::Module& module);

  virtual ~Binary() = default;

  virtual model::SourceFrames frames_at(std::uint64_t address) = 0;

  /// The whole of the function that holds the address.
  virtual std::vector<Piece> function_around(std::uint64_t address) = 0;

  /// The same function's instructions, if they are of x86-64.
  virtual std::optional<model::MachineCode> code_around(std::uint64_t address) = 0;
};

/// Opens each module once.
class Binaries {
 public:
  using Clock = std::chrono::steady_clock;

  /// That long after its next call, `find` finds nothing any more.
  void allow(Clock::duration time) {
    allowed_ = time;
    deadline_.reset();
  }
  [[nodiscard]] bool has_run_out_of_time() const { return has_run_out_of_time_; }

  Binary* find(const model::Module& module) {
    if (allowed_ && !deadline_) deadline_ = Clock::now() + *allowed_;
    has_run_out_of_time_ = deadline_ && Clock::now() > *deadline_;
    if (has_run_out_of_time_) return nullptr;
    const auto [entry, is_new] =
        opened_.try_emplace({std::string(module.path), std::string(module.build_id)});
    if (is_new) entry->second = Binary::open(module);
    return entry->second.get();
  }

 private:
  std::map<std::pair<std::string, std::string>, std::unique_ptr<Binary>> opened_;
  std::optional<Clock::duration> allowed_;
  std::optional<Clock::time_point> deadline_;
  bool has_run_out_of_time_ = false;
};

}  // namespace quern::symbols

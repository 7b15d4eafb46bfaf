// SPDX-License-Identifier: Apache-2.0
// What --explain needs besides the profiles: the hot functions' machine code, the hot lines' text,
// and the host's bandwidth. A run keeps them, so that it can be explained where the program is not.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/process.hpp"

namespace quern::model {

/// One function of x86-64.
struct MachineCode {
  std::uint64_t begin = 0;
  std::string bytes;
};

inline constexpr std::size_t most_function_bytes = std::size_t{1} << 20U;

/// Of one thread, while as many as the job had on the host do the same.
struct Bandwidth {
  double working_set_bytes;
  double read_bytes_per_s;
  double updated_bytes_per_s;  ///< each of which is read and then written
};

class ExplainInputs {
 public:
  /// Each returns nothing if its file is not to be had as it was.
  struct Sources {
    std::function<std::optional<MachineCode>(const Module&, std::uint64_t address)> function_at;
    std::function<std::optional<std::string>(const std::string& file, std::uint32_t line)> text_of;
  };

  /// Throws UnreadableFile.
  static ExplainInputs read(const File& file);

  void take_others_from(Sources sources) { sources_ = std::move(sources); }

  /// Each is null if it is neither stored nor to be had.
  const MachineCode* function_at(const Module& module, std::uint64_t address);
  const std::string* text_of(const std::string& file, std::uint32_t line);

  /// By ascending size. Empty if it was not measured.
  [[nodiscard]] const std::vector<Bandwidth>& bandwidths() const { return bandwidths_; }
  void set_bandwidths(std::vector<Bandwidth> measured);

  /// The contents of their file, if they have grown since it was read.
  [[nodiscard]] std::optional<std::string> text_if_grown() const;

 private:
  std::map<std::string, std::map<std::uint64_t, MachineCode>> functions_;  ///< by module and begin
  std::map<std::pair<std::string, std::uint32_t>, std::string> lines_;
  std::vector<Bandwidth> bandwidths_;
  Sources sources_;
  bool has_grown_ = false;
};

}  // namespace quern::model

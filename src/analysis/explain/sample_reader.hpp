// SPDX-License-Identifier: Apache-2.0
// Says what one observation found a thread doing, from its call stack and its instructions.
#pragma once

#include <map>

#include "analysis/explain/blame.hpp"
#include "analysis/names/code_names.hpp"
#include "analysis/samples/stack_folder.hpp"

namespace quern::analysis::explain {

struct Reading {
  enum class State : std::uint8_t { working, waiting, elsewhere };

  State state = State::working;  ///< a thread that is elsewhere has nothing to do with the kernel
  Blame blame;
  Code place;  ///< in the program's own code
  std::string_view math_function;
};

class SampleReader {
 public:
  SampleReader(CodeNames& names, model::ExplainInputs& inputs)
      : names_(names), inputs_(inputs), folder_(names) {}

  /// Unless `decodes`, only the call stack is read.
  Reading read(const model::Process& process, const model::Observation& observation, bool decodes);

 private:
  void read_stack(const model::Process& process, const model::Stacks::Frame& innermost,
                  Reading& reading);
  void read_code(const model::Process& process, const model::Observation& observation,
                 Reading& reading);
  Code place_of(const model::Process& process, const model::Stacks::Frame& innermost,
                std::uint64_t address);

  CodeNames& names_;
  model::ExplainInputs& inputs_;
  StackFolder folder_;
  std::map<const model::MachineCode*, ControlFlow> functions_;
};

}  // namespace quern::analysis::explain

// SPDX-License-Identifier: Apache-2.0
#include "analysis/explain/instruction.hpp"

namespace quern::analysis::explain {

bool can_decode() { return false; }

std::vector<Instruction> decode(const model::MachineCode& /*code*/) { return {}; }

}  // namespace quern::analysis::explain

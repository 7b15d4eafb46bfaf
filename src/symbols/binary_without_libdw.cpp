// SPDX-License-Identifier: Apache-2.0
#include "symbols/binary.hpp"

namespace quern::symbols {

bool can_name_code() { return false; }

std::unique_ptr<Binary> Binary::open(const model::Module& /*module*/) { return nullptr; }

}  // namespace quern::symbols

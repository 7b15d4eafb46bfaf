// SPDX-License-Identifier: Apache-2.0
#include "model/decompressor.hpp"
#include "model/error.hpp"
#include "model/pack.hpp"

namespace quern::model {

bool can_pack() { return false; }

Decompressor decompress(Extent /*file*/) { throw Error("this quern was built without zstd"); }

}  // namespace quern::model

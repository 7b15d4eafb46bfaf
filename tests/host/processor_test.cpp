// SPDX-License-Identifier: Apache-2.0
#include "host/processor.hpp"

#include <gtest/gtest.h>

#include <sstream>

namespace quern::host {
namespace {

std::string name_in(const std::string& text) {
  std::istringstream cpuinfo(text);
  return processor_name(cpuinfo);
}

TEST(Processor, HasANameOnEitherArchitecture) {
  EXPECT_EQ(name_in("model\t\t: 17\nmodel name\t: AMD EPYC\n\nmodel name\t: other\n"), "AMD EPYC");
  EXPECT_EQ(name_in("CPU implementer\t: 0x41\nCPU architecture: 8\nCPU part\t: 0xd4f\n"),
            "Arm Neoverse V2");
  EXPECT_EQ(name_in("CPU implementer\t: 0xc0\nCPU part\t: 0xac3\n"), "Arm design 0xc0:0xac3");
  EXPECT_EQ(name_in(""), "");
}

}  // namespace
}  // namespace quern::host

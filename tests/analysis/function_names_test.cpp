// SPDX-License-Identifier: Apache-2.0
#include <gtest/gtest.h>

#include "analysis/names/type_names.hpp"

namespace quern::analysis {
namespace {

TEST(FunctionNames, AShortNameKeepsTheScopesAndNothingElse) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"main", "main"},
      {"(anonymous namespace)::Mesh::build(int, std::vector<a::b> const&) const", "Mesh::build"},
      {"std::pair<int, int> ns::find<double, (Kind)2>(double)", "ns::find"},
      {"ns::solve(int)::{lambda(int)#2}::operator()(int) const", "ns::solve::lambda"},
      {"void Functor::operator()<ns::(anonymous namespace)::Tag>(int) const",
       "Functor::operator()"},
      {"ns::operator+=(ns::Vector&, ns::Vector const&)", "ns::operator+="},
      {"ns::Fields::~Fields()", "ns::Fields::~Fields"},
      {"work(int) [clone .cold]", "work"},
      {"work.constprop.0", "work"},
      {"lambda in mesh.cpp", "lambda in mesh.cpp"},
  };
  for (const auto& [full, expected] : cases) EXPECT_EQ(short_name_of_function(full), expected);
}

}  // namespace
}  // namespace quern::analysis

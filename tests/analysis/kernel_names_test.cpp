// SPDX-License-Identifier: Apache-2.0
#include "analysis/names/kernel_names.hpp"

#include <gtest/gtest.h>

#include <random>

namespace quern::analysis {
namespace {

TEST(KernelNames, ATypeGivesItsFunctionOrFunctor) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"Z4mainEUliE_", "main"},
      {"ZN7physics5relaxEdE3$_0", "physics::relax"},
      {"N7physics10IntegratorIdEE/N7physics7PredictE", "Integrator/Predict"},
      {"ZN6Solver4stepEdEUliE0_", "Solver::step"},
      {"CalcQ(Domain&)::<lambda(int)>", "CalcQ"},
      {"main(int, char**)::<lambda()>::<lambda(int)>", "main"},
      {"Kokkos::Impl::CombinedFunctorReducer<CalcQForElems(Domain&)::<lambda(const Index_t&, "
       "Index_t&)>, "
       "Kokkos::Impl::FunctorAnalysis<Kokkos::Impl::FunctorPatternInterface::REDUCE, "
       "int>::Reducer, void>",
       "CalcQForElems"},
      {"CombinedFunctorReducer<CombinedReductionFunctorWrapper<physics::extremes(const "
       "Vector&)::<lambda(int)>, Kokkos::HostSpace>, FunctorAnalysis<int>::Reducer, void>",
       "physics::extremes"},
      {"physics::Integrator<double>/physics::Predict", "Integrator/Predict"},
      {"NS::Update/NS::TagMove<3,0>", "Update/TagMove"},
      {"NS::Collide/NS::TagReset", "Collide/TagReset"},
      {"{anonymous}::Stencil<3>", "Stencil"},
      {"Pair<Kokkos::View<double*, Kokkos::Cuda> >/TagForce<1>", "Pair/TagForce"},
      {"(lambda at /src/app/solver.cpp:12:5)", "solver.cpp:12"},
      {"__nv_hdl_wrapper_t<false, false, false, __nv_dl_tag<void (*)(int), &advance, 1u>, void "
       "(int), double>",
       "advance"},
  };
  for (const auto& [label, name] : cases) {
    EXPECT_EQ(name_kernel(label).name, name) << label;
    EXPECT_EQ(name_kernel(label).origin, Origin::unlabelled) << label;
  }
}

TEST(KernelNames, WhatAPersonWroteIsLeftAlone) {
  for (const char* label :
       {"", "axpy", "i", "Pi", "1D", "2Dx", "spmv<Kokkos::OpenMP>", "Matrix::pack()::count",
        "Boundary::apply<double>/the cells at the wall", "Newton", "Zero", "flux/x",
        "KokkosBlas::dot<1D>", "Tpetra::CrsMatrix pack values", "a < b"}) {
    EXPECT_EQ(name_kernel(label).name, label);
    EXPECT_EQ(name_kernel(label).origin, Origin::user) << label;
  }
}

TEST(KernelNames, KokkosOwnKernelsNameTheirView) {
  EXPECT_EQ(name_kernel("Kokkos::View::initialization [a[0]] via memset").view, "a[0]");
  EXPECT_EQ(name_kernel("Kokkos::View::destruction [cells]").name, "destroy View \"cells\"");
  EXPECT_EQ(name_kernel("Kokkos::ViewFill-2D").origin, Origin::kokkos);
}

TEST(KernelNames, AnyLabelGetsAName) {
  const std::vector<std::string> pieces{"<",
                                        ">",
                                        "(",
                                        ")",
                                        "::",
                                        "/",
                                        ",",
                                        " ",
                                        "&",
                                        "a",
                                        "Z",
                                        "N",
                                        "1",
                                        "E",
                                        "<lambda(",
                                        "(lambda at ",
                                        "__nv_dl_tag<",
                                        "Kokkos::Impl::Combined",
                                        "{anonymous}::"};
  std::mt19937 random(4);
  for (int round = 0; round < 20'000; ++round) {
    std::string label;
    for (auto count = 1 + random() % 10; count > 0; --count)
      label += pieces[random() % pieces.size()];
    ASSERT_FALSE(name_kernel(label).name.empty()) << label;
  }
}

}  // namespace
}  // namespace quern::analysis

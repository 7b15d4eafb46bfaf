// SPDX-License-Identifier: Apache-2.0
// The verdict on evidence that is made up, for a machine that moves 10 GB a second.
#include <gtest/gtest.h>

#include "analysis/explain/explanation.hpp"

namespace quern::analysis {
namespace {

KernelEvidence kernel_with(Cause cause, double share, double bytes_per_s = 1e8) {
  KernelEvidence evidence;
  evidence.samples = 400;
  evidence.call = Seconds(0.1);
  evidence.threads = 4;
  evidence.shares[static_cast<std::size_t>(Cause::other_access)] = 1 - share;
  evidence.shares[static_cast<std::size_t>(cause)] = share;
  evidence.vectorised = 0;
  evidence.footprint = {0.1 * bytes_per_s, 0.1 * bytes_per_s, 0.3};
  evidence.bandwidth = evidence.cold_bandwidth = 1e10;
  return evidence;
}

std::string_view limit_of(const KernelEvidence& evidence) { return name_of(judge(evidence).limit); }

TEST(Verdicts, ACauseCountsFromAboutAThirdOfTheWork) {
  for (const auto& [cause, limit] :
       {std::pair(Cause::strided, "stride"), std::pair(Cause::gather, "gather"),
        std::pair(Cause::atomics, "atomics"), std::pair(Cause::divides, "divides"),
        std::pair(Cause::library_math, "library-math")}) {
    EXPECT_EQ(limit_of(kernel_with(cause, 0.4)), limit);
    EXPECT_GE(judge(kernel_with(cause, 0.4)).most_gain, 0.4);
    EXPECT_EQ(limit_of(kernel_with(cause, 0.2)), "unknown");
  }
}

TEST(Verdicts, AtTheMachinesBandwidthNothingElseCanPay) {
  for (const Cause cause : {Cause::contiguous, Cause::gather, Cause::divides}) {
    const KernelVerdict verdict = judge(kernel_with(cause, 0.9, 9.5e9));
    EXPECT_EQ(verdict.limit, KernelLimit::bandwidth);
    EXPECT_LT(verdict.most_gain, 0.3);
  }
}

TEST(Verdicts, ARateThatTheMachineCannotReachProvesNothing) {
  EXPECT_EQ(limit_of(kernel_with(Cause::contiguous, 0.9, 1e11)), "unknown");
}

TEST(Verdicts, WithoutAMeasuredBandwidthASweepIsUnknown) {
  KernelEvidence evidence = kernel_with(Cause::contiguous, 0.9, 9.5e9);
  evidence.bandwidth = evidence.cold_bandwidth = std::nullopt;
  EXPECT_EQ(limit_of(evidence), "unknown");
  EXPECT_NE(judge(evidence).change.find("srun quern run"), std::string::npos);
}

TEST(Verdicts, ArithmeticIsScalarOrAlreadyInVectors) {
  KernelEvidence evidence = kernel_with(Cause::arithmetic, 0.9);
  EXPECT_EQ(limit_of(evidence), "scalar");
  evidence.vectorised = 0.9;
  EXPECT_EQ(limit_of(evidence), "compute");
}

TEST(Verdicts, ThreadsWaitForTheSlowestOrForWorkOrForEachLaunch) {
  KernelEvidence evidence = kernel_with(Cause::gather, 0.9);
  evidence.waiting = 0.5;
  EXPECT_EQ(limit_of(evidence), "imbalance");
  evidence.threads_without_work = 2;
  EXPECT_EQ(limit_of(evidence), "parallelism");
  evidence.call = Seconds(2e-6);
  EXPECT_EQ(limit_of(evidence), "launch");
}

TEST(Verdicts, FreshPagesThatOneThreadTouchesLackParallelism) {
  KernelEvidence evidence = kernel_with(Cause::system, 0.9);
  evidence.waiting = 0.75;
  evidence.threads_without_work = 3;
  EXPECT_EQ(limit_of(evidence), "parallelism");
  EXPECT_NE(judge(evidence).change.find("WithoutInitializing"), std::string::npos);
}

TEST(Verdicts, CountersCanRuleOutWhatSamplesSuggest) {
  KernelEvidence gather = kernel_with(Cause::gather, 0.9);
  gather.instructions_per_cycle = 3.5;
  EXPECT_EQ(limit_of(gather), "unknown");
  KernelEvidence scalar = kernel_with(Cause::arithmetic, 0.9);
  scalar.instructions_per_cycle = 0.3;
  scalar.misses_per_thousand = 50;
  EXPECT_EQ(limit_of(scalar), "unknown");
}

TEST(Verdicts, TooLittleEvidenceGetsNoGuessAndNoGain) {
  KernelEvidence few = kernel_with(Cause::gather, 1);
  few.samples = 12;
  for (const KernelEvidence& evidence :
       {few, kernel_with(Cause::unseen, 0.9), kernel_with(Cause::system, 0.9)}) {
    EXPECT_EQ(limit_of(evidence), "unknown");
    EXPECT_FALSE(judge(evidence).most_gain);
  }
}

}  // namespace
}  // namespace quern::analysis

// SPDX-License-Identifier: Apache-2.0
// Three pieces of work that take 4, 3 and 2 parts of time, in arrangements where a faster piece
// pays differently.
//
//   payoff chain   STEPS    long, then middle, then short
//   payoff threads STEPS    long, while another thread does the other two
//   payoff ranks   STEPS    long on rank 0, and the other two on rank 1
//   payoff gpu     STEPS    long on the GPU, while the host does the other two
//
// With PIECE PERCENT after that, every other batch of steps really does that much less of the
// piece, and the result is the part of a step's time that this saves.
#include <Kokkos_Core.hpp>
#include <condition_variable>
#include <cstdio>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "quern/annotate.hpp"

#if __has_include(<coz.h>)
#include <coz.h>
#else
#define COZ_PROGRESS_NAMED QUERN_PROGRESS_NAMED
#endif
#ifdef PAYOFF_MPI
#include <mpi.h>
#endif

// Each round needs the last one's result. It is a macro so that each piece has a line of its own,
// which is what Coz speeds up.
#define PAYOFF_CHURN(name)                                                                 \
  KOKKOS_FUNCTION __attribute__((noinline)) double name(double rounds) {                   \
    double x = 1.0 / __LINE__;                                                             \
    for (auto left = static_cast<long>(rounds); left > 0; --left) x = 3.9 * x * (1.0 - x); \
    return x;                                                                              \
  }

PAYOFF_CHURN(churn_long)
PAYOFF_CHURN(churn_middle)
PAYOFF_CHURN(churn_short)

namespace {

using Rounds = std::map<std::string, double>;
using Step = std::function<void(const Rounds&)>;

constexpr double part = 200'000;  // rounds of a churn

void keep(double result) { asm volatile("" : : "g"(result)); }

void run_kernel(const char* piece, double (*churn)(double), const Rounds& rounds) {
  const double count = rounds.at(piece);
  Kokkos::parallel_for(piece, Kokkos::RangePolicy<Kokkos::DefaultHostExecutionSpace>(0, 1),
                       [=](int /*index*/) { keep(churn(count)); });
}

void run_region(const char* piece, double (*churn)(double), const Rounds& rounds) {
  const quern::Region region(piece);
  keep(churn(rounds.at(piece)));
}

void run_the_other_two(decltype(run_kernel) run, const Rounds& rounds) {
  run("middle", churn_middle, rounds);
  run("short", churn_short, rounds);
}

/// A thread that does the other two pieces whenever it is asked to.
class Helper {
 public:
  Helper() = default;
  Helper(const Helper&) = delete;
  Helper& operator=(const Helper&) = delete;
  ~Helper() {
    set(State::dismissed);
    thread_.join();
  }

  void start(const Rounds& rounds) {
    rounds_ = &rounds;
    set(State::working);
  }
  void wait() { wait_while(State::working); }

 private:
  enum class State : char { idle, working, dismissed };

  void set(State state) {
    const std::lock_guard lock(mutex_);
    state_ = state;
    changed_.notify_all();
  }
  State wait_while(State state) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return state_ != state; });
    return state_;
  }
  void serve() {
    while (wait_while(State::idle) == State::working) {
      run_the_other_two(run_region, *rounds_);
      set(State::idle);
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  State state_ = State::idle;
  const Rounds* rounds_ = nullptr;
  std::thread thread_{&Helper::serve, this};
};

}  // namespace

// nvcc wants a device lambda in a function that is not local to its file.
void launch_on_gpu(const char* label, double rounds, const Kokkos::View<double>& result) {
  Kokkos::parallel_for(
      label, 1, KOKKOS_LAMBDA(int /*index*/) { result() = churn_long(rounds); });
}

namespace {

Step chain_step() {
  return [](const Rounds& rounds) {
    run_kernel("long", churn_long, rounds);
    run_the_other_two(run_kernel, rounds);
  };
}

Step threads_step() {
  return [helper = std::make_shared<Helper>()](const Rounds& rounds) {
    helper->start(rounds);
    run_kernel("long", churn_long, rounds);
    helper->wait();
  };
}

#ifdef PAYOFF_MPI
Step ranks_step() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return [rank](const Rounds& rounds) {
    rank == 0 ? run_kernel("long", churn_long, rounds) : run_the_other_two(run_kernel, rounds);
    MPI_Barrier(MPI_COMM_WORLD);
  };
}
#endif

// One of a GPU's threads is slower than a core, so it gets fewer rounds.
Step gpu_step() {
  const Kokkos::View<double> result("result");
  const auto seconds_of = [](const auto& work) {
    Kokkos::fence();
    const Kokkos::Timer timer;
    work();
    Kokkos::fence();
    return timer.seconds();
  };
  launch_on_gpu("warm up", 20 * part, result);
  const double pace = seconds_of([] { keep(churn_long(20 * part)); }) /
                      seconds_of([&] { launch_on_gpu("calibrate", 20 * part, result); });
  return [result, pace](const Rounds& rounds) {
    launch_on_gpu("long", pace * rounds.at("long"), result);
    run_the_other_two(run_region, rounds);
    Kokkos::fence();
  };
}

double time_steps(const Step& step, const Rounds& rounds, int count) {
  const Kokkos::Timer timer;
  for (int number = 0; number < count; ++number) {
    {
      const quern::Region region("step");
      step(rounds);
    }
    COZ_PROGRESS_NAMED("step done");
  }
  return timer.seconds();
}

double measure_gain(const Step& step, const Rounds& before, const Rounds& after, int steps) {
  constexpr int batch = 5;
  double seconds_before = 0;
  double seconds_after = 0;
  for (int done = 0; done < steps; done += 2 * batch) {
    seconds_before += time_steps(step, before, batch);
    seconds_after += time_steps(step, after, batch);
  }
  return 1 - seconds_after / seconds_before;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::map<std::string, Step (*)()> arrangements{
      {"chain", chain_step},
      {"threads", threads_step},
#ifdef PAYOFF_MPI
      {"ranks", ranks_step},
#endif
      {"gpu", gpu_step},
  };
  const std::vector<std::string> words(argv + 1, argv + argc);
#ifdef PAYOFF_MPI
  if (words.at(0) == "ranks") MPI_Init(&argc, &argv);
#endif
  {
    const Kokkos::ScopeGuard kokkos(argc, argv);
    const Step step = arrangements.at(words.at(0))();
    const int steps = std::stoi(words.at(1));
    const Rounds rounds{{"long", 4 * part}, {"middle", 3 * part}, {"short", 2 * part}};
    if (words.size() == 2) {
      time_steps(step, rounds, steps);
    } else {
      Rounds fewer = rounds;
      fewer.at(words.at(2)) *= 1 - std::stod(words.at(3)) / 100;
      std::printf("result %f\n", measure_gain(step, rounds, fewer, steps));
    }
  }
#ifdef PAYOFF_MPI
  if (words.at(0) == "ranks") MPI_Finalize();
#endif
} catch (const std::exception&) {
  std::fputs("usage: payoff chain|threads|ranks|gpu STEPS [long|middle|short PERCENT]\n", stderr);
  return 2;
}

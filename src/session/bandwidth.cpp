// SPDX-License-Identifier: Apache-2.0
#include "session/bandwidth.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <map>
#include <thread>

#include "host/host.hpp"
#include "options/values.hpp"

#if defined(__x86_64__)
#define QUERN_WIDEST_VECTORS [[gnu::target_clones("avx512f", "avx2", "default")]]
#else
#define QUERN_WIDEST_VECTORS
#endif

namespace quern::session {
namespace {

constexpr std::size_t least_set_bytes = std::size_t{16} << 10U;
constexpr std::size_t most_set_bytes = std::size_t{256} << 20U;  // of one thread
constexpr std::size_t most_host_bytes = std::size_t{4} << 30U;
constexpr std::size_t least_round_bytes = std::size_t{16} << 20U;
constexpr int rounds = 3;

/// The processes that ran side by side on this host.
struct Load {
  std::size_t observations = 0;
  std::size_t threads = 0;
  std::uint64_t view_bytes = 0;
  cpu_set_t cpus{};
};

void add_to(Load& load, const model::Process& process) {
  load.observations += process.observations.size();
  load.threads += process.number_of(format::key::openmp_threads).value_or(1);
  for (const model::Space& space : process.spaces)
    load.view_bytes += format::is_device_space(space.name) ? 0 : space.peak_bytes;
  for (std::string_view rest = process.value_of(format::key::cpus).value_or(""); !rest.empty();) {
    const std::string_view text = rest.substr(0, rest.find(','));
    rest.remove_prefix(std::min(text.size() + 1, rest.size()));
    const auto range = options::parse_range(text, options::parse_number);
    if (!range || !range->first || !range->last) continue;
    for (std::size_t cpu = *range->first; cpu <= *range->last && cpu < CPU_SETSIZE; ++cpu)
      CPU_SET(cpu, &load.cpus);
  }
}

Load greatest_load_of(const model::Run& run) {
  const std::string here = host::host_name();
  std::map<std::tuple<std::uint32_t, std::uint32_t, std::int32_t>, Load> loads;
  model::for_each_process(run, [&](const model::Process& process) {
    if (process.host == here)
      add_to(loads[{process.execution, process.job, process.rank ? 0 : process.pid}], process);
  });
  Load greatest;
  for (const auto& [key, load] : loads) {
    if (load.observations > greatest.observations) greatest = load;
  }
  return greatest;
}

struct alignas(64) Line {
  std::array<std::uint64_t, 8> words;
};

// A core fetches faster from several places at once, as most kernels do.
constexpr std::size_t streams = 4;

QUERN_WIDEST_VECTORS std::uint64_t read_lines(const std::uint64_t* words, std::size_t part) {
  std::uint64_t sum = 0;
  for (std::size_t at = 0; at < part; ++at)
    sum += (words[at] ^ words[part + at]) + (words[2 * part + at] ^ words[3 * part + at]);
  return sum;
}

QUERN_WIDEST_VECTORS void update_lines(std::uint64_t* __restrict a, std::uint64_t* __restrict b,
                                       std::uint64_t* __restrict c, std::uint64_t* __restrict d,
                                       std::size_t part) {
  for (std::size_t at = 0; at < part; ++at) {
    ++a[at];
    ++b[at];
    ++c[at];
    ++d[at];
  }
}

/// Lets threads begin each round together. One that has failed holds nobody up.
class StartingLine {
 public:
  explicit StartingLine(std::size_t threads) : threads_(threads) {}

  void wait() {
    const std::size_t wanted = (arrivals_++ / threads_ + 1) * threads_;
    while (arrivals_ < wanted && !is_given_up_) std::this_thread::yield();
  }
  void give_up() { is_given_up_ = true; }

 private:
  std::size_t threads_;
  std::atomic<std::size_t> arrivals_{0};
  std::atomic<bool> is_given_up_{false};
};

template <typename Pass>
double best_rate_of(Pass pass, std::size_t bytes, StartingLine& start) {
  const std::size_t passes = std::max<std::size_t>(least_round_bytes / bytes, 1);
  double best = 1;
  for (int round = 0; round < rounds; ++round) {
    start.wait();
    const auto began = std::chrono::steady_clock::now();
    for (std::size_t count = 0; count < passes; ++count) pass();
    const model::Seconds time = std::chrono::steady_clock::now() - began;
    best = std::max(best, static_cast<double>(passes * bytes) / std::max(time.count(), 1e-9));
  }
  return best;
}

std::vector<model::Bandwidth> measure_on_one_thread(const Load& load, std::size_t most_bytes,
                                                    StartingLine& start) try {
  cpu_set_t granted;
  if (sched_setaffinity(0, sizeof load.cpus, &load.cpus) != 0 ||
      sched_getaffinity(0, sizeof granted, &granted) != 0 || !CPU_EQUAL(&granted, &load.cpus))
    throw std::runtime_error("on fewer CPUs the figures would be of another machine");
  std::vector<Line> lines(most_bytes / sizeof(Line));
  auto* words = reinterpret_cast<std::uint64_t*>(lines.data());
  std::vector<model::Bandwidth> measured;
  for (std::size_t bytes = least_set_bytes;; bytes = std::min(2 * bytes, most_bytes)) {
    // An odd number of lines keeps the streams in different sets of the cache.
    const std::size_t part = ((bytes / sizeof(Line) / streams - 1) | 1U) * Line().words.size();
    const std::size_t moved = streams * part * sizeof *words;
    measured.push_back(
        {static_cast<double>(bytes),
         best_rate_of([=] { words[0] += read_lines(words, part); }, moved, start),
         best_rate_of(
             [=] { update_lines(words, words + part, words + 2 * part, words + 3 * part, part); },
             moved, start)});
    if (bytes == most_bytes) return measured;
  }
} catch (const std::exception&) {
  start.give_up();
  return {};
}

}  // namespace

std::vector<model::Bandwidth> measure_bandwidths(const model::Run& run) {
  const Load load = greatest_load_of(run);
  if (load.observations == 0 || load.threads == 0 || load.threads > CPU_SETSIZE) return {};
  const std::size_t most_bytes = std::clamp<std::size_t>(
      std::min<std::uint64_t>(load.view_bytes, most_host_bytes) / load.threads, least_set_bytes,
      most_set_bytes);
  StartingLine start(load.threads);
  std::vector<std::future<std::vector<model::Bandwidth>>> threads;
  try {
    while (threads.size() < load.threads) {
      threads.push_back(std::async(std::launch::async,
                                   [&] { return measure_on_one_thread(load, most_bytes, start); }));
    }
  } catch (const std::system_error&) {
    start.give_up();
    return {};
  }

  std::vector<model::Bandwidth> mean;
  const auto count = static_cast<double>(load.threads);
  for (auto& thread : threads) {
    const std::vector<model::Bandwidth> own = thread.get();
    if (own.empty()) return {};
    mean.resize(own.size());
    for (std::size_t size = 0; size < own.size(); ++size) {
      mean[size].working_set_bytes = own[size].working_set_bytes;
      mean[size].read_bytes_per_s += own[size].read_bytes_per_s / count;
      mean[size].updated_bytes_per_s += own[size].updated_bytes_per_s / count;
    }
  }
  return mean;
}

}  // namespace quern::session

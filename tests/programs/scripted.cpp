// SPDX-License-Identifier: Apache-2.0
// Stands in for Kokkos: loads the tool as Kokkos does, and sends it the events of a script. Tests
// use it for what real Kokkos cannot be made to send. A script has one step on each line, with
// words in percent-encoding; a step that ends in "{" takes the steps up to "}" as its body.
//
// Interpreter lists the steps and their words. Times are in microseconds. "%" is an empty word, and
// the label "(null)" is a null pointer.
#include <dlfcn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "quern/annotate.h"

// A script's tree is as deep as its author wrote it.
// NOLINTBEGIN(misc-no-recursion)
namespace {

// Whether the upper half of an AVX register holds anything. SSE code leaves those as they are.
bool are_wide_registers_in_use() {
  std::array<char, 256> halves{};
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx"))
    asm volatile(
        ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
        "vextractf128 $1, %%ymm\\n, 16*\\n(%0)\n"
        ".endr"
        :
        : "r"(halves.data())
        : "memory");
#endif
  return halves != decltype(halves){};
}

using Clock = std::chrono::steady_clock;

struct Step {
  std::vector<std::string> words;
  std::vector<Step> body;
};

std::string decode(const std::string& word) {
  std::string bytes;
  for (std::size_t at = 0; at < word.size() && word != "%"; ++at) {
    const bool is_coded = word[at] == '%';
    bytes +=
        is_coded ? static_cast<char>(std::stoi(word.substr(at + 1, 2), nullptr, 16)) : word[at];
    at += is_coded ? 2 : 0;
  }
  return bytes;
}

std::vector<Step> parse(std::istream& script) {
  std::vector<Step> steps;
  for (std::string line; std::getline(script, line);) {
    Step step;
    std::istringstream words(line);
    for (std::string word; words >> word;) {
      if (word == "}") return steps;
      if (word == "{") step.body = parse(script);
      if (word != "{") step.words.push_back(decode(word));
    }
    if (!step.words.empty()) steps.push_back(std::move(step));
  }
  return steps;
}

struct Space {
  std::array<char, 64> name;
};
struct Actions {
  void (*fence)(std::uint32_t);
  std::array<void*, 31> unused;
};

void* tool = nullptr;
std::atomic<int> device_fences{0};
thread_local Clock::time_point device_idle_at;

void* symbol_of(const std::string& event) {
  return tool != nullptr ? dlsym(tool, ("kokkosp_" + event).c_str()) : nullptr;
}

template <typename... Arguments>
void call(void* symbol, Arguments... arguments) {
  if (symbol == nullptr) return;
  errno = EDOM;
  reinterpret_cast<void (*)(Arguments...)>(symbol)(arguments...);
  if (errno != EDOM) std::puts("an event changed errno");
}

template <typename... Arguments>
void send(const std::string& event, Arguments... arguments) {
  call(symbol_of(event), arguments...);
}

[[gnu::noinline]] void spin_until(Clock::time_point end) {
  while (Clock::now() < end) {
  }
}

void fence_device(std::uint32_t /*device*/) {
  ++device_fences;
  std::uint64_t id = 0;
  send("begin_fence", "Tool Requested Fence", 0U, &id);
  spin_until(device_idle_at);
  send("end_fence", id);
}

class Interpreter {
 public:
  void run(const std::vector<Step>& steps) {
    for (const Step& step : steps) {
      step_ = &step;
      if (!send_timed_event() && !send_other_event() && !annotate() && !control_flow() && !act()) {
        std::fprintf(stderr, "unknown step %s\n", step.words[0].c_str());
        std::_Exit(99);
      }
    }
  }

 private:
  [[nodiscard]] bool is(std::string_view name) const { return step_->words[0] == name; }

  // "$i" is the round of the innermost "repeat", or the number of a thread of "threads".
  [[nodiscard]] std::string word(std::size_t index, const char* fallback = "") const {
    std::string text = index < step_->words.size() ? step_->words[index] : fallback;
    if (const std::size_t at = text.find("$i"); at != std::string::npos)
      text.replace(at, 2, std::to_string(round_));
    return text;
  }
  [[nodiscard]] std::uint64_t number(std::size_t index) const {
    return index < step_->words.size() ? std::stoull(word(index), nullptr, 0) : 0;
  }
  [[nodiscard]] Clock::time_point in_microseconds(std::size_t index) const {
    return Clock::now() + std::chrono::microseconds(number(index));
  }

  // Like Kokkos, this uses one address for different labels.
  const char* label(std::size_t index) {
    std::string& buffer = buffers_.at(index);
    buffer.assign(word(index));
    return buffer == "(null)" ? nullptr : buffer.c_str();
  }
  [[nodiscard]] Space space(std::size_t index) const {
    Space handle{};
    word(index).copy(handle.name.data(), handle.name.size());
    return handle;
  }
  [[nodiscard]] const void* address(std::size_t index) const {
    return reinterpret_cast<const void*>(number(index));  // NOLINT(performance-no-int-to-ptr)
  }

  bool send_timed_event() {
    const auto event = [](const std::string& kind) {
      return kind == "fence" ? kind : "parallel_" + kind;
    };
    if (is("for") || is("reduce") || is("scan") || is("fence")) {  // LABEL [MICROSECONDS [DEVICE]]
      // Scripts repeat this step millions of times, and a sanitizer makes each search slow.
      auto& [begin, end] = symbols_[step_];
      if (begin == nullptr) {
        begin = symbol_of("begin_" + event(word(0)));
        end = symbol_of("end_" + event(word(0)));
      }
      std::uint64_t id = 0;
      call(begin, label(1), static_cast<std::uint32_t>(number(3)), &id);
      if (step_->words.size() > 2) spin_until(in_microseconds(2));
      call(end, id);
    } else if (is("launch")) {  // LABEL MICROSECONDS DEVICE: returns while the device works
      std::uint64_t id = 0;
      send("begin_parallel_for", label(1), static_cast<std::uint32_t>(number(3)), &id);
      device_idle_at = in_microseconds(2);
      send("end_parallel_for", id);
    } else if (is("begin")) {  // KIND LABEL [DEVICE]
      send("begin_" + event(word(1)), label(2), static_cast<std::uint32_t>(number(3)),
           &ids_[word(2)]);
    } else if (is("end")) {  // KIND LABEL, or KIND - ID
      send("end_" + event(word(1)), word(2) == "-" ? number(3) : ids_[word(2)]);
    } else if (is("push")) {
      send("push_profile_region", label(1));
    } else if (is("pop")) {
      send("pop_profile_region");
    } else if (is("copy") || is("begin-copy")) {  // SPACE FROM SPACE TO BYTES [MICROSECONDS]
      const char* from = label(2);
      const char* to = word(4) == word(2) ? from : label(4);  // a label stands for its data too
      send("begin_deep_copy", space(3), to, to, space(1), from, from, number(5));
      spin_until(in_microseconds(6));
      if (is("copy")) send("end_deep_copy");
    } else if (is("end-copy")) {
      send("end_deep_copy");
    } else {
      return false;
    }
    return true;
  }

  bool send_other_event() {
    if (is("init")) {  // [VERSION]
      std::array<bool, 256> settings{true};
      send("init_library", 0, std::uint64_t{20240906}, 0U, static_cast<void*>(nullptr));
      send("request_tool_settings", 1U, settings.data());
      if (tool != nullptr && settings[0]) std::puts("the tool left Kokkos' fences on");
      send("provide_tool_programming_interface", 1U, Actions{fence_device, {}});
      send("declare_metadata", "Kokkos Version", word(1, "4.6.1").c_str());
      send("declare_metadata", "Default Device", "Serial");
    } else if (is("finalize")) {
      send("finalize_library");
    } else if (is("metadata")) {
      send("declare_metadata", label(1), label(2));
    } else if (is("allocate") || is("deallocate")) {  // SPACE LABEL ADDRESS BYTES
      send(word(0) + "_data", space(1), label(2), address(3), number(4));
    } else if (is("sync") || is("modify")) {  // LABEL host|device
      send("dual_view_" + word(0), label(1), static_cast<const void*>(nullptr),
           word(2) == "device");
    } else if (is("mark")) {
      send("profile_event", label(1));
    } else if (is("create")) {
      send("create_profile_section", label(1), &sections_[word(1)]);
    } else if (is("start") || is("stop") || is("destroy")) {
      send(word(0) + "_profile_section", sections_.try_emplace(word(1), 123456).first->second);
    } else {
      return false;
    }
    return true;
  }

  bool annotate() {
    // Never destroyed, since threads may outlive main.
    static const auto& events = *new std::map<std::string, int>{{"counter", QUERN_DETAIL_COUNTER},
                                                                {"progress", QUERN_DETAIL_PROGRESS},
                                                                {"arrive", QUERN_DETAIL_BEGIN},
                                                                {"depart", QUERN_DETAIL_END}};
    const auto event = events.find(word(0));  // LABEL [VALUE]
    if (event == events.end()) return false;
    if (void* receiver = dlsym(tool, "quern_annotate"))
      reinterpret_cast<void (*)(int, const char*, double)>(receiver)(event->second, label(1),
                                                                     std::stod(word(2, "0")));
    return true;
  }

  bool control_flow() {
    const std::vector<Step>& body = step_->body;
    const auto run_body = [&body](std::uint64_t round) {
      Interpreter fresh;
      fresh.round_ = round;
      fresh.run(body);
    };
    if (is("repeat")) {
      const std::uint64_t outer = round_;
      for (std::uint64_t round = 0, rounds = number(1); round < rounds; ++round) {
        round_ = round;
        run(body);
      }
      round_ = outer;
    } else if (is("threads")) {
      std::vector<std::thread> threads;
      threads.reserve(number(1));
      for (std::uint64_t thread = 0; thread < number(1); ++thread)
        threads.emplace_back(run_body, thread);
      for (std::thread& thread : threads) thread.join();
    } else if (is("only")) {  // ROUND, or THREAD
      if (round_ == number(1)) run(body);
    } else if (is("without-descriptors")) {
      const rlimit limit{64, 64};
      setrlimit(RLIMIT_NOFILE, &limit);
      std::vector<int> taken;
      for (int each = 0; (each = dup(STDOUT_FILENO)) >= 0;) taken.push_back(each);
      run(body);
      for (const int each : taken) {
        if (close(each) != 0) std::puts("a descriptor was closed");
      }
    } else if (is("detach")) {
      std::thread(run_body, 0).detach();
    } else if (is("at-exit")) {
      static const std::vector<Step>* last_steps = &body;
      std::atexit([] { Interpreter().run(*last_steps); });
    } else if (is("fork")) {
      std::fflush(stdout);
      const pid_t child = fork();
      if (child == 0) {
        run(body);
        std::exit(0);
      }
      int status = 0;
      if (waitpid(child, &status, 0) != child || status != 0)
        std::printf("the child failed: %d\n", status);
    } else {
      return false;
    }
    return true;
  }

  bool act() {
    std::fflush(stdout);
    if (is("spin")) {
      spin_until(in_microseconds(1));
    } else if (is("sleep")) {
      std::this_thread::sleep_until(in_microseconds(1));
    } else if (is("shell")) {
      // NOLINTNEXTLINE(bugprone-command-processor): programs do this, so the tests must
      if (std::system(word(1).c_str()) != 0) std::puts("the shell command failed");
    } else if (is("load")) {
      if (dlopen(word(1).c_str(), RTLD_NOW | RTLD_GLOBAL) == nullptr) std::puts(dlerror());
    } else if (is("tool")) {  // PATH: loads it only now
      tool = dlopen(word(1).c_str(), RTLD_NOW | RTLD_GLOBAL);
    } else if (is("fake")) {  // see fake_cuda.cpp and hip/fake_hip.cpp
      std::vector<std::string> words;
      while (words.size() < step_->words.size()) words.push_back(word(words.size()));
      reinterpret_cast<void (*)(const std::vector<std::string>&)>(dlsym(RTLD_DEFAULT, "fake_step"))(
          words);
    } else if (is("print-fences")) {
      std::printf("%d fences\n", device_fences.load());
    } else if (is("print-wide-registers")) {
      std::puts(are_wide_registers_in_use() ? "in use" : "clear");
    } else if (is("limit-file-size")) {
      const rlimit limit{number(1), number(1)};
      setrlimit(RLIMIT_FSIZE, &limit);
    } else if (is("close-descriptors")) {  // [BELOW]
      for (int end = std::stoi(word(1, "1024")), each = 3; each < end; ++each) close(each);
    } else if (is("raise")) {
      std::signal(static_cast<int>(number(1)), SIG_DFL);  // sanitizers catch some
      kill(getpid(), static_cast<int>(number(1)));
    } else if (is("abort")) {
      std::abort();
    } else if (is("exit")) {
      std::exit(static_cast<int>(number(1)));
    } else if (is("_exit")) {
      _exit(static_cast<int>(number(1)));
    } else {
      return false;
    }
    return true;
  }

  const Step* step_ = nullptr;
  std::uint64_t round_ = 0;
  std::array<std::string, 5> buffers_;
  std::map<std::string, std::uint64_t> ids_;
  std::map<const Step*, std::pair<void*, void*>> symbols_;
  std::map<std::string, std::uint32_t> sections_;
};

}  // namespace
// NOLINTEND(misc-no-recursion)

int main(int argc, char** argv) {
  if (argc < 2) return 99;
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  if (const char* path = std::getenv("KOKKOS_TOOLS_LIBS")) {
    tool = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    if (tool == nullptr) std::fputs("Unable to load KokkosP library\n", stderr);
  }
  std::ifstream script(argv[1]);
  static const auto* steps = new std::vector<Step>(parse(script));  // threads may outlive main
  Interpreter().run(*steps);
  std::puts("done");
}

// SPDX-License-Identifier: Apache-2.0
// Does one thing that a sampler or a wrapper could upset, and prints what went wrong.
//
//   touchy MODE [PLUGIN...]
#include <dlfcn.h>
#include <poll.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/signalfd.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <ctime>
#include <fstream>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "quern/annotate.hpp"

namespace {

std::vector<std::string> plugins;
volatile std::sig_atomic_t last_signal = 0;

void note_signal(int number) { last_signal = number; }

void expect(bool holds, const char* what) {
  if (!holds) std::printf("%s failed: errno %d\n", what, errno);
}

void work(std::clock_t milliseconds) {
  const std::clock_t end = std::clock() + milliseconds * CLOCKS_PER_SEC / 1000;
  while (std::clock() < end) {
  }
}

struct Masks {
  sigset_t all;
  sigset_t before;
};

Masks block_all() {
  Masks masks{};
  sigfillset(&masks.all);
  pthread_sigmask(SIG_BLOCK, &masks.all, &masks.before);
  return masks;
}

// Linux drops a signal that is ignored, unless the first thread blocks it. It then wakes another.
void wait_among_ignored_signals() {
  std::atomic<bool> is_over{false};
  std::signal(SIGUSR1, SIG_IGN);
  work(120);
  std::thread waiter([&] {
    epoll_event event{};
    expect(epoll_wait(epoll_create1(0), &event, 1, 400) == 0, "epoll_wait");
    is_over = true;
  });
  std::thread sender([&] {
    block_all();
    work(20);  // until the C library has unblocked the first thread's signals again
    while (!is_over) {
      for (const int number : {SIGCHLD, SIGWINCH, SIGUSR1}) kill(getpid(), number);
    }
  });
  while (!is_over) work(1);
  waiter.join();
  sender.join();
}

void cancel_new_threads() {
  for (int left = 50; left > 0; --left) {
    pthread_t thread{};
    void* result = nullptr;
    const auto idle = [](void* /*nothing*/) -> void* {
#ifdef __SANITIZE_THREAD__
      for (;;) pthread_testcancel();  // it loses a thread that is cancelled in a wait
#else
      for (;;) pause();
#endif
    };
    pthread_create(&thread, nullptr, idle, nullptr);
    pthread_cancel(thread);
    expect(pthread_join(thread, &result) == 0 && result != nullptr, "pthread_cancel");
  }
}

// Work comes before each wait, so that a sample is pending.
void wait_with_masks() {
  const auto [all, before] = block_all();
  const timespec moment{0, 100'000};
  work(20);
  expect(ppoll(nullptr, 0, &moment, &before) == 0, "ppoll");
  expect(pselect(0, nullptr, nullptr, nullptr, &moment, &before) == 0, "pselect");
  epoll_event event{};
  expect(epoll_pwait(epoll_create1(0), &event, 1, 1, &before) == 0, "epoll_pwait");

  std::signal(SIGALRM, note_signal);
  ualarm(20'000, 0);
  expect(sigsuspend(&before) < 0 && last_signal == SIGALRM, "sigsuspend");
  expect(sigtimedwait(&all, nullptr, &moment) < 0 && errno == EAGAIN, "sigtimedwait");
  work(20);
  ualarm(20'000, 0);
  expect(sigwaitinfo(&all, nullptr) == SIGALRM, "sigwaitinfo");
  work(20);
  ualarm(20'000, 0);
  int number = 0;
  expect(sigwait(&all, &number) == 0 && number == SIGALRM, "sigwait");
  kill(getpid(), SIGURG);
  expect(sigtimedwait(&all, nullptr, &moment) == SIGURG, "the program's own SIGURG");
  work(400);
}

void read_signals() {
  const sigset_t all = block_all().all;
  work(20);
  const int descriptor = signalfd(-1, &all, SFD_NONBLOCK);
  work(20);
  signalfd_siginfo info{};
  expect(read(descriptor, &info, sizeof info) < 0 && errno == EAGAIN, "signalfd");
}

void handle_the_signal() {
  expect(std::signal(SIGURG, note_signal) == SIG_DFL, "signal");
  work(100);
  expect(last_signal == 0, "keeping samples from the handler");
  std::raise(SIGURG);
  expect(last_signal == SIGURG, "the program's own SIGURG");
}

void keep_an_error() {
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
  const timespec past{};
  expect(dlopen("libnothing.so", RTLD_NOW) == nullptr, "dlopen");
  pthread_mutex_lock(&mutex);
  pthread_cond_timedwait(&condition, &mutex, &past);
  pthread_mutex_unlock(&mutex);
  const char* error = dlerror();
  expect(error != nullptr && std::string(error).find("libnothing") == 0, "dlerror");
}

// Whatever goes below it ends the program.
stack_t guarded_stack(std::size_t bytes) {
  constexpr std::size_t guard_bytes = 1 << 16;
  void* mapping = mmap(nullptr, guard_bytes + bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  expect(mprotect(mapping, guard_bytes, PROT_NONE) == 0, "mprotect");
  stack_t stack{};
  stack.ss_sp = static_cast<char*>(mapping) + guard_bytes;
  stack.ss_size = bytes;
  return stack;
}

void work_in_a_small_fibre() {
  work(1);  // the loader needs room to bind what that calls
  ucontext_t caller{};
  ucontext_t fibre{};
  getcontext(&fibre);
  fibre.uc_stack = guarded_stack(1024);
  fibre.uc_link = &caller;
  makecontext(
      &fibre, [] { work(100); }, 0);
  expect(swapcontext(&caller, &fibre) == 0, "swapcontext");
}

void work_in_small_fibres() {
  work_in_a_small_fibre();
  std::thread(work_in_a_small_fibre).join();
}

void note_signal_stack(int /*number*/) {
  stack_t seen{};
  sigaltstack(nullptr, &seen);
  last_signal = seen.ss_flags;
}

void set_signal_stacks() {
  struct sigaction action {};
  action.sa_handler = note_signal_stack;
  action.sa_flags = SA_ONSTACK;
  sigaction(SIGUSR1, &action, nullptr);
  stack_t none{};
  none.ss_flags = SS_DISABLE;
  stack_t seen{};
  for (const stack_t& own : {guarded_stack(16 << 10), guarded_stack(64 << 10)}) {
    expect(sigaltstack(&own, &seen) == 0 && seen.ss_flags == SS_DISABLE, "having no stack");
    work(40);
    std::raise(SIGUSR1);
    expect(last_signal == SS_ONSTACK, "being on the stack");
    expect(sigaltstack(&none, &seen) == 0 && seen.ss_flags == 0 && seen.ss_sp == own.ss_sp &&
               seen.ss_size == own.ss_size,
           "getting the stack back");
    work_in_a_small_fibre();
  }
  const stack_t tiny = guarded_stack(16);
  expect(sigaltstack(&tiny, nullptr) < 0 && errno == ENOMEM, "refusing a tiny stack");
}

// As a compiler does for a program that generates code, it writes each plugin over the last.
void load_plugins() {
  for (std::size_t round = 0; round < 6; ++round) {
    std::ofstream("plugin.so") << std::ifstream(plugins[round % plugins.size()]).rdbuf();
    void* plugin = dlopen("./plugin.so", RTLD_NOW);
    if (plugin == nullptr) return expect(false, "dlopen");
    reinterpret_cast<void (*)()>(dlsym(plugin, "run_plugin"))();
    dlclose(plugin);
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2) return 99;
  const std::map<std::string, void (*)()> modes{{"cancel", cancel_new_threads},
                                                {"masks", wait_with_masks},
                                                {"signalfd", read_signals},
                                                {"handler", handle_the_signal},
                                                {"dlerror", keep_an_error},
                                                {"plugins", load_plugins},
                                                {"ignored", wait_among_ignored_signals},
                                                {"fibres", work_in_small_fibres},
                                                {"signal-stacks", set_signal_stacks}};
  plugins.assign(argv + 2, argv + argc);
  quern::mark("start");
  modes.at(argv[1])();
  std::puts("done");
}

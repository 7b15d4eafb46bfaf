// SPDX-License-Identifier: Apache-2.0
// quern top: watches a running job.
#include <sys/resource.h>
#include <unistd.h>

#include <ctime>
#include <iostream>
#include <memory>
#include <thread>

#include "cli/flags.hpp"
#include "cli/screen.hpp"
#include "report/json.hpp"
#include "report/live_view.hpp"
#include "report/phrases.hpp"

namespace quern::cli {
namespace {

struct TopArguments {
  RunChoice run;
  std::chrono::nanoseconds interval = std::chrono::seconds(1);
  std::optional<std::size_t> rows;
  bool once = false;
  bool json = false;
};

/// Reads one run again and again, and keeps the latest look.
class Lookout {
 public:
  explicit Lookout(const TopArguments& arguments)
      : choice_(arguments.run), interval_(arguments.interval) {
    // Another run may become the newest.
    if (!choice_.path) choice_.path = model::newest_run(".");
    look();
  }

  void look() {
    const std::clock_t start = std::clock();
    live_ = watcher_.look(choice_.find());
    cost_ = analysis::Seconds(static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
  }

  [[nodiscard]] const analysis::Live& live() const { return live_; }
  [[nodiscard]] const std::string& path() const { return *choice_.path; }

  /// However large the job, watching it takes at most a fiftieth of a core.
  [[nodiscard]] std::chrono::nanoseconds pause() const {
    return std::max(interval_, std::chrono::duration_cast<std::chrono::nanoseconds>(50 * cost_));
  }

 private:
  RunChoice choice_;
  std::chrono::nanoseconds interval_;
  analysis::Watcher watcher_;
  analysis::Live live_;
  analysis::Seconds cost_{};
};

std::string text_of(const analysis::Live& live, std::size_t rows, const std::string& last_line) {
  report::Printer out(report::Terminal::behind(STDOUT_FILENO), false);
  report::draw_live(out, live, rows);
  out.gap();
  if (!last_line.empty()) out.line(last_line, report::Ink::faint);
  return out.text();
}

void follow(Lookout& lookout, std::optional<std::size_t> rows) {
  constexpr std::size_t rows_outside_lists = 14;
  const Screen screen;
  for (; !lookout.live().is_over; lookout.look()) {
    const std::size_t room = std::max(Screen::rows(), rows_outside_lists + 2) - rows_outside_lists;
    Screen::show(text_of(
        lookout.live(),
        rows.value_or(std::max(room / 2, room - std::min(room, lookout.live().places.size()))),
        "q quits."));
    if (!screen.pause(lookout.pause())) return;
  }
}

int watch(const TopArguments& arguments) {
  setpriority(PRIO_PROCESS, 0, 19);  // the job may share these cores
  Lookout lookout(arguments);
  if (!lookout.live().is_over && !arguments.once && !arguments.json && Screen::is_possible()) {
    follow(lookout, arguments.rows);
  } else if (!lookout.live().is_over) {
    std::this_thread::sleep_for(arguments.interval);
    lookout.look();
  }
  if (arguments.json) {
    report::write_json(std::cout, lookout.live());
  } else {
    std::cout << text_of(
        lookout.live(), arguments.rows.value_or(10),
        lookout.live().is_over ? "Next: quern report " + report::path_word(lookout.path()) : "");
  }
  return 0;
}

}  // namespace

Command top_command() {
  const auto shared = std::make_shared<TopArguments>();
  TopArguments& arguments = *shared;
  using Text = const std::string&;
  std::vector<Flag> flags{
      arguments.run.path_argument(),
      {"--interval", "TIME", "Between two looks, over which rates are taken (default 1s)",
       [&](Text text) { arguments.interval = duration_from(text); }},
      arguments.run.rank_flag(),
      arguments.run.job_flag(),
      {"--top", "N", "Rows in each list; 0 for all",
       [&](Text text) { arguments.rows = whole_number(text, 0); }},
      switch_for(arguments.once, "--once", "Print one snapshot and end, as without a terminal"),
      switch_for(arguments.json, "--json", "One snapshot, as a JSON object"),
  };
  return {"top",
          "[RUN] [OPTIONS]",
          "Watch a running job: its rates, its memory, and where each rank is",
          std::move(flags),
          false,
          [shared](const std::vector<std::string>& /*program*/) { return watch(*shared); }};
}

}  // namespace quern::cli

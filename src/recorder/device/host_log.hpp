// SPDX-License-Identifier: Apache-2.0
// Where in its call tree a thread was at each moment, on its way to the collector. That tells who
// launched a piece of work, and what the host did while the device had none.
//
// Noting an entry takes no locked instruction, which would wait for the driver's stores to the
// card.
#pragma once

#include <array>
#include <atomic>
#include <new>
#include <utility>
#include <vector>

#include "recorder/clock.hpp"
#include "recorder/device/module.hpp"
#include "recorder/path_index.hpp"

namespace quern::recorder::device {

/// A queue of pages from its owner to the collector, which gives them back for another use.
class HostLog {
 public:
  /// From `at` on, the thread was in `node` and in no child of it.
  struct Entry {
    Ticks at;
    NodeRef node;
    Correlation launch;  ///< of the work that it launched there and then, if any
  };

  HostLog() : last_(new Page), first_(last_) {}
  ~HostLog() {
    for (Page* page : {first_, spare_.load()}) {
      while (page != nullptr) delete std::exchange(page, page->next);
    }
  }
  HostLog(const HostLog&) = delete;
  HostLog& operator=(const HostLog&) = delete;

  /// This and the next two are for the thread that owns the host log. This one never waits or
  /// allocates.
  bool try_note(const Entry& entry) {
    return unless_interrupting([&] {
      const std::size_t count = last_->count.load(std::memory_order_relaxed);
      if (count == page_entries) return false;
      last_->entries[count] = entry;
      last_->count.store(count + 1, std::memory_order_release);
      latest_ = entry.node;
      return true;
    });
  }

  /// The entry is lost if there is no memory for it.
  void note(const Entry& entry) {
    if (!try_note(entry) && unless_interrupting([this] { return add_page(); })) try_note(entry);
  }

  void note_place(NodeRef node, const Clock& clock) {
    if (node.offset != latest_.offset) note({clock.now(), node, 0});
  }

  /// For the collector: the entries since its last call.
  void take(std::vector<Entry>& entries) {
    entries.clear();
    while (true) {
      // A page is full before it has a next.
      Page* next = first_->next.load(std::memory_order_acquire);
      const std::size_t count = first_->count.load(std::memory_order_acquire);
      entries.insert(entries.end(), first_->entries.data() + taken_,
                     first_->entries.data() + count);
      taken_ = next == nullptr ? count : 0;
      if (next == nullptr) return;
      give_back(std::exchange(first_, next));
    }
  }

 private:
  static constexpr std::size_t page_entries = 2048;
  static constexpr std::size_t most_pages = 2048;  // only if the collector has stalled

  struct Page {
    std::atomic<std::size_t> count{0};
    std::atomic<Page*> next{nullptr};
    std::array<Entry, page_entries> entries;
  };

  // A signal handler may send events while its thread is in here.
  template <typename Write>
  bool unless_interrupting(Write write) {
    if (is_writing_.load(std::memory_order_relaxed)) return false;
    is_writing_.store(true, std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    const bool has_written = write();
    std::atomic_signal_fence(std::memory_order_seq_cst);
    is_writing_.store(false, std::memory_order_relaxed);
    return has_written;
  }

  // Only the owner takes spare pages, so the top one cannot go and come back meanwhile.
  bool add_page() {
    Page* page = spare_;
    while (page != nullptr && !spare_.compare_exchange_weak(page, page->next)) {
    }
    if (page == nullptr && pages_ < most_pages) {
      page = new (std::nothrow) Page;
      pages_ += page != nullptr ? 1 : 0;
    }
    if (page == nullptr) return false;
    page->count = 0;
    page->next = nullptr;
    std::exchange(last_, page)->next.store(page, std::memory_order_release);
    return true;
  }

  void give_back(Page* page) {
    Page* top = spare_;
    do {
      page->next = top;
    } while (!spare_.compare_exchange_weak(top, page));
  }

  Page* last_;
  NodeRef latest_{};
  std::atomic<bool> is_writing_{false};
  std::size_t pages_ = 1;

  Page* first_;
  std::size_t taken_ = 0;  ///< of the first page
  std::atomic<Page*> spare_{nullptr};
};

}  // namespace quern::recorder::device

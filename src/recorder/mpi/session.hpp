// SPDX-License-Identifier: Apache-2.0
// Follows what MPI calls do, from MPI_Init to MPI_Finalize. It changes no argument but a status
// that the program does not want.
#pragma once

#include <mutex>

#include "recorder/mpi/arguments.hpp"
#include "recorder/mpi/communicators.hpp"
#include "recorder/mpi/requests.hpp"
#include "recorder/mpi/traffic.hpp"

namespace quern::recorder::mpi {

class Session {
 public:
  Session(Recording& recording, const Library& library);

  [[nodiscard]] const Recording& recording() const { return recording_; }

  void before(const Arguments& arguments, Scratch& call);

  /// For a call that succeeded. `node` is its own.
  void after(const Arguments& arguments, NodeRef node, Scratch& call);

 private:
  [[nodiscard]] std::unique_lock<std::mutex> lock() {
    return is_shared_ ? std::unique_lock(mutex_) : std::unique_lock<std::mutex>();
  }
  [[nodiscard]] Word handle_at(const Arguments& arguments, char letter,
                               std::size_t index = 0) const {
    return library_.abi().handle_at(arguments.pointer<void>(letter), index);
  }

  /// Finds the communicator and the bytes, and holds the former until `after` releases it.
  void measure(const Arguments& arguments, Scratch& call);

  /// Passes the call to the function below that is for its Action.
  void follow(const Arguments& arguments, NodeRef node, const Scratch& call);
  void send(const Arguments& arguments, NodeRef node, const Scratch& call);
  void exchange(const Arguments& arguments, NodeRef node, const Scratch& call);
  void receive(const Arguments& arguments, NodeRef node, Communicator& communicator);
  void arrive(NodeRef node, Communicator& communicator, const void* status, std::uint64_t serial);
  void prepare(const Arguments& arguments, Request::Kind kind, const Scratch& call);
  void prepare_collective(const Arguments& arguments, const Scratch& call);
  void start(const Arguments& arguments, NodeRef node);
  void complete(const Arguments& arguments, const Scratch& call);
  void complete_one(const Request& request, const void* status);
  void collective(const Arguments& arguments, NodeRef node, const Scratch& call);
  void last_collective(Communicator& communicator);
  void create(const Arguments& arguments, NodeRef node, const Scratch& call);
  void access(const Arguments& arguments, NodeRef node, const Scratch& call);

  /// Returns the request's serial, or zero if the call makes none.
  std::uint64_t post(const Arguments& arguments, Request::Kind kind, NodeRef node,
                     Communicator& communicator);
  void track(Request request);
  void untrack(Word handle);

  Recording& recording_;
  Library library_;
  bool is_shared_;  ///< by threads that call MPI at once
  std::mutex mutex_;
  Communicators communicators_;
  Requests requests_;
  Traffic traffic_;
  std::uint64_t serial_ = 0;
};

}  // namespace quern::recorder::mpi

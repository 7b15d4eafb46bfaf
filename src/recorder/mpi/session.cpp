// SPDX-License-Identifier: Apache-2.0
#include "recorder/mpi/session.hpp"

#include <algorithm>
#include <string>
#include <tuple>

#include "recorder/mpi/volume.hpp"

namespace quern::recorder::mpi {
namespace {

using format::Record;

std::size_t request_count(const Arguments& arguments) {
  if (arguments.word('Q') == 0) return 0;
  return arguments.has('n') ? static_cast<std::size_t>(std::max(arguments.integer('n'), 0)) : 1;
}

bool has_happened(const Arguments& arguments) {
  return !arguments.has('f') || *arguments.pointer<int>('f') != 0;
}

}  // namespace

Session::Session(Recording& recording, const Library& library)
    : recording_(recording),
      library_(library),
      is_shared_(library.serves_threads_at_once()),
      communicators_(library_),
      traffic_(recording, communicators_.world().peer_count) {
  library_.learn_status();
  const Communicator& world = communicators_.world();
  Profile& profile = recording.profile();
  // A launcher that does not suit this MPI leaves each of its tasks in a world of its own.
  const std::optional<host::JobPlace>& hint = recording.settings().job;
  const bool is_rank = world.peer_count > 1 || (hint && hint->size.value_or(1) == 1);
  store(profile.header().rank, is_rank ? world.own_rank : -1);
  store(profile.header().mpi_ranks,
        static_cast<std::uint16_t>(std::clamp<std::int64_t>(world.peer_count, 1, UINT16_MAX)));
  profile.declare(format::key::ranks, std::to_string(world.peer_count));
  profile.declare(format::key::mpi_family, library.abi().family);
}

// Handles are looked up now. By the time the call returns, another thread may have been given them.
void Session::before(const Arguments& arguments, Scratch& call) {
  const Action action = arguments.function().action;
  std::size_t statuses = 1;
  if (action == Action::complete) {
    const auto guard = lock();
    statuses = request_count(arguments);
    call.requests.resize(statuses);
    for (std::size_t index = 0; index < statuses; ++index) {
      const Request* request = requests_.find(handle_at(arguments, 'Q', index));
      call.requests[index] = request != nullptr ? *request : Request{};
    }
  } else if (action == Action::free_request && arguments.word('Q') != 0) {
    const auto guard = lock();
    untrack(handle_at(arguments, 'Q'));
  } else if (arguments.has('F') && arguments.word('F') != 0) {
    const auto guard = lock();
    Communicator* window =
        action == Action::free_window ? communicators_.find(handle_at(arguments, 'F')) : nullptr;
    if (window != nullptr) last_collective(*window);
    communicators_.forget(handle_at(arguments, 'F'));
  } else if (action == Action::finalize) {
    last_collective(communicators_.world());
  } else if (is_shared_) {
    const auto guard = lock();
    measure(arguments, call);
  }
  if (arguments.has('S') && arguments.word('S') == library_.abi().status_ignore) {
    if (call.statuses.size() <= statuses) call.statuses.resize(statuses + 1);
    arguments.word('S') = interop::word_of(call.statuses.data());
  }
}

// Alone, a thread looks at its handles once MPI has accepted them, and no sooner than it must.
// Where others call at once, they may have freed them by then.
void Session::after(const Arguments& arguments, NodeRef node, Scratch& call) {
  const auto guard = lock();
  if (!is_shared_) measure(arguments, call);
  follow(arguments, node, call);
  if (arguments.has('C') && call.communicator != nullptr)
    communicators_.release(*call.communicator);
}

void Session::measure(const Arguments& arguments, Scratch& call) {
  if (!arguments.has('C')) return;
  const Action action = arguments.function().action;
  const Word handle = library_.abi().handle(arguments.word('C'));
  const bool is_window = action == Action::fence || action == Action::access;
  call.communicator = is_window || handle == library_.abi().null_communicator
                          ? communicators_.find(handle)
                          : &communicators_.of(handle);
  call.bytes = 0;
  if (arguments.has('p') && arguments.integer('p') >= 0)
    call.bytes = library_.bytes_of(arguments.count(), arguments.word('t'));
  if (call.communicator == nullptr) return;
  ++call.communicator->users;
  if (action == Action::collective || action == Action::prepare_collective)
    call.bytes = bytes_of_collective(arguments, *call.communicator, library_);
}

void Session::follow(const Arguments& arguments, NodeRef node, const Scratch& call) {
  switch (arguments.function().action) {
    case Action::send: return send(arguments, node, call);
    case Action::send_and_receive: return exchange(arguments, node, call);
    case Action::receive:
    case Action::probe: return receive(arguments, node, *call.communicator);
    case Action::prepare_send: return prepare(arguments, Request::Kind::send, call);
    case Action::prepare_receive: return prepare(arguments, Request::Kind::receive, call);
    case Action::prepare_collective: return prepare_collective(arguments, call);
    case Action::start: return start(arguments, node);
    case Action::start_other: return untrack(handle_at(arguments, 'R'));
    case Action::complete: return complete(arguments, call);
    case Action::collective: return collective(arguments, node, call);
    case Action::duplicate:
    case Action::derive:
    case Action::make_window:
    case Action::gather_members: return create(arguments, node, call);
    case Action::fence:
    case Action::access: return access(arguments, node, call);
    default: return;
  }
}

void Session::send(const Arguments& arguments, NodeRef node, const Scratch& call) {
  Communicator& communicator = *call.communicator;
  const int peer = arguments.integer('p');
  const std::uint64_t serial =
      post(arguments, peer >= 0 ? Request::Kind::send : Request::Kind::other, node, communicator);
  if (peer < 0) return;
  traffic_.send(node, {communicator.id, communicators_.world_rank(communicator, peer),
                       arguments.integer('g'), call.bytes, serial});
}

// MPICH gives the request of MPI_Isendrecv a status that says nothing of what arrived.
void Session::exchange(const Arguments& arguments, NodeRef node, const Scratch& call) {
  send(arguments, node, call);
  if (!arguments.has('R') || !library_.abi().is_mpich())
    receive(arguments, node, *call.communicator);
}

void Session::receive(const Arguments& arguments, NodeRef node, Communicator& communicator) {
  const int source = arguments.integer('s');
  const bool is_from_nobody = source < 0 && source != library_.abi().any_source;
  if (arguments.has('R')) {
    const std::uint64_t serial =
        post(arguments, is_from_nobody ? Request::Kind::other : Request::Kind::receive, node,
             communicator);
    if (serial != 0) traffic_.trace(Record::post, {serial});
  } else if (!is_from_nobody && has_happened(arguments)) {
    arrive(arguments.function().action == Action::probe ? NodeRef{} : node, communicator,
           arguments.pointer<void>('S'), 0);
  }
}

// With no node, the message was only looked at.
void Session::arrive(NodeRef node, Communicator& communicator, const void* status,
                     std::uint64_t serial) {
  const Envelope envelope = library_.envelope_of(status);
  if (envelope.source < 0) return;
  const Message message{communicator.id, communicators_.world_rank(communicator, envelope.source),
                        envelope.tag, envelope.bytes, serial};
  node ? traffic_.receive(node, message) : traffic_.probe(message);
}

void Session::prepare(const Arguments& arguments, Request::Kind kind, const Scratch& call) {
  Request request{handle_at(arguments, 'R'), 0, kind, true, {}, call.communicator};
  request.peer = arguments.integer(kind == Request::Kind::send ? 'p' : 's');
  if (request.peer < 0 &&
      (kind == Request::Kind::send || request.peer != library_.abi().any_source))
    return untrack(request.handle);
  if (kind == Request::Kind::send) {
    request.tag = arguments.integer('g');
    request.bytes = call.bytes;
  }
  track(request);
}

// Ranks may start such requests in any order, so the trace does not join their starts.
void Session::prepare_collective(const Arguments& arguments, const Scratch& call) {
  Request request{handle_at(arguments, 'R'), 0, Request::Kind::collective, true, {},
                  call.communicator};
  request.bytes = call.bytes;
  track(request);
}

void Session::start(const Arguments& arguments, NodeRef node) {
  for (std::size_t index = 0; index < request_count(arguments); ++index) {
    Request* request = requests_.find(handle_at(arguments, 'Q', index));
    if (request == nullptr || !request->is_persistent) continue;
    if (request->kind == Request::Kind::collective) {
      traffic_.add_bytes(node, request->bytes);
      continue;
    }
    request->serial = ++serial_;
    request->node = node;
    if (request->kind == Request::Kind::receive) {
      ++request->communicator->users;
      traffic_.trace(Record::post, {serial_});
    } else {
      Communicator& communicator = *request->communicator;
      traffic_.send(node, {communicator.id, communicators_.world_rank(communicator, request->peer),
                           request->tag, request->bytes, serial_});
    }
  }
}

void Session::complete(const Arguments& arguments, const Scratch& call) {
  if (!has_happened(arguments)) return;
  const std::vector<Request>& requests = call.requests;
  const int* indices = nullptr;
  auto count = static_cast<int>(requests.size());
  if (arguments.has('i')) std::tie(indices, count) = std::pair(arguments.pointer<int>('i'), 1);
  if (arguments.has('I'))
    std::tie(indices, count) = std::pair(arguments.pointer<int>('I'), *arguments.pointer<int>('o'));
  const char* status = arguments.pointer<char>('S');
  for (int done = 0; done < count; ++done, status += library_.abi().status_bytes) {
    const auto index = static_cast<std::size_t>(indices != nullptr ? indices[done] : done);
    if (index < requests.size() && requests[index].serial != 0)
      complete_one(requests[index], status);
  }
}

void Session::complete_one(const Request& request, const void* status) {
  if (request.kind != Request::Kind::receive) {
    traffic_.trace(Record::complete, {request.serial});
  } else if (!library_.was_cancelled(status)) {
    arrive(request.node, *request.communicator, status, request.serial);
  }
  if (request.kind == Request::Kind::receive) communicators_.release(*request.communicator);
  Request* entry = requests_.find(request.handle);
  if (entry == nullptr || entry->serial != request.serial) return;
  entry->serial = 0;
  if (!entry->is_persistent) requests_.erase(*entry);
}

// This is noted before its call, which leaves nothing to ask about.
void Session::last_collective(Communicator& communicator) {
  traffic_.trace(Record::collective, {communicator.id, ++communicator.collectives, 0, 0, 0, 0});
}

void Session::collective(const Arguments& arguments, NodeRef node, const Scratch& call) {
  Communicator& communicator = *call.communicator;
  const bool is_plain = !communicator.joins_two_groups;
  const int root = is_plain && arguments.has('r')
                       ? communicators_.world_rank(communicator, arguments.integer('r'))
                       : -1;
  traffic_.add_bytes(node, call.bytes);
  traffic_.trace(Record::collective,
                 {communicator.id, ++communicator.collectives,
                  static_cast<std::uint64_t>(is_plain ? arguments.function().collective
                                                      : format::Collective::other),
                  static_cast<std::uint64_t>(std::max(root, -1) + 1), call.bytes,
                  post(arguments, Request::Kind::collective, node, communicator)});
}

void Session::create(const Arguments& arguments, NodeRef node, const Scratch& call) {
  const Action action = arguments.function().action;
  const Word made = handle_at(arguments, 'N');
  if (action != Action::gather_members) collective(arguments, node, call);
  if (made == library_.abi().null_communicator) return;
  if (action == Action::gather_members) {
    communicators_.add_by_members(made);
  } else {
    communicators_.add_child(*call.communicator, made,
                             action == Action::derive ? made : arguments.word('C'));
  }
  // This marks it. One that is not ready yet gets its mark when it is first used.
  if (action != Action::make_window && !arguments.has('R')) communicators_.of(made);
}

void Session::access(const Arguments& arguments, NodeRef node, const Scratch& call) {
  if (arguments.has('R')) untrack(handle_at(arguments, 'R'));
  Communicator* window = call.communicator;
  if (arguments.function().action == Action::fence) {
    if (window != nullptr) collective(arguments, node, call);
  } else if (const int target = arguments.integer('p'); target >= 0) {
    traffic_.access(node, {0, window != nullptr ? communicators_.world_rank(*window, target) : -1,
                           0, call.bytes, 0});
  }
}

std::uint64_t Session::post(const Arguments& arguments, Request::Kind kind, NodeRef node,
                            Communicator& communicator) {
  if (!arguments.has('R')) return 0;
  const Word handle = handle_at(arguments, 'R');
  if (kind == Request::Kind::other) {
    untrack(handle);
    return 0;
  }
  track({handle, ++serial_, kind, false, node, &communicator});
  return serial_;
}

// An entry may be left of a request that ended out of sight. And an MPI may give one handle to all
// sends that were over at once.
void Session::track(Request request) {
  if (const Request* earlier = requests_.find(request.handle);
      earlier != nullptr && earlier->kind == Request::Kind::send)
    traffic_.trace(Record::complete, {earlier->serial});
  untrack(request.handle);
  requests_.insert(request);
  if (request.is_persistent || request.kind == Request::Kind::receive)
    ++request.communicator->users;
}

void Session::untrack(Word handle) {
  Request* request = requests_.find(handle);
  if (request == nullptr) return;
  // The hold of a receive stays, since another thread may be about to complete it.
  if (request->is_persistent) communicators_.release(*request->communicator);
  requests_.erase(*request);
}

}  // namespace quern::recorder::mpi

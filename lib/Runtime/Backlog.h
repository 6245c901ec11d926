// Host mappings, and the work that they hold back.
#pragma once

#include "Command.h"

#include <map>

namespace hrx::runtime {

/// Work that conflicts with a mapping waits here, and so does whatever conflicts with that work. If
/// it waited on the GPU instead, it would also stall unrelated later work. Not thread-safe.
///
/// The time to add or release an entry depends only on the entries that use the same bytes.
class Backlog {
public:
  /// Tickets ascend in the order of submission.
  using Ticket = uint64_t;
  using Tickets = std::set<Ticket>;

  bool blocks(std::span<const Use> uses) const {
    return !entries.empty() && !conflictsOf(uses).empty();
  }

  /// An entry without a command is a mapping of the calling thread.
  Ticket add(std::span<const Use> uses, std::unique_ptr<Command> command = nullptr);
  bool isWaiting(Ticket ticket) const { return entries.at(ticket).blockers != 0; }
  Command &commandOf(Ticket ticket) { return *entries.at(ticket).command; }
  /// Removes an entry that is not waiting, and adds the commands that this frees to `freed`. They
  /// go on holding others back until they are released in turn.
  void release(Ticket ticket, Tickets &freed);

  Tickets conflictsOf(std::span<const Use> uses) const;
  const Tickets &commands() const { return commandTickets; }
  /// Whether one of these is a mapping that the calling thread made, or waits for one.
  bool needsThisThread(Tickets tickets) const;

private:
  struct Entry {
    std::vector<Use> uses;
    /// Null for a mapping. It is kept apart so that the entries, which are searched, stay small.
    std::unique_ptr<Command> command;
    uint64_t thread;
    Tickets awaited;
    size_t blockers;
    std::vector<Ticket> dependents;
  };

  /// Bytes that have the same last writer and the same readers since. Earlier entries need no
  /// record here, because that writer waits for them.
  struct Segment {
    uint64_t end;
    Ticket writer = 0;
    Tickets readers;
  };
  /// The key is the segment's first address.
  using Segments = std::map<uint64_t, Segment>;

  Segments::iterator splitAt(uint64_t address);
  void record(Use use, Ticket ticket);
  void forget(Use use, Ticket ticket);

  std::map<Ticket, Entry> entries;
  Tickets commandTickets;
  Segments segments;
  Ticket lastTicket = 0;
};

} // namespace hrx::runtime

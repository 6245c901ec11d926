// Host mappings, and the work that they hold back.
#pragma once

#include "Command.h"

#include <map>
#include <optional>

namespace hrx::runtime {

/// Work that conflicts with a mapping waits here, and so does whatever conflicts with that work. On
/// the queue it would stall everything behind it, conflicting or not. Not thread-safe.
///
/// Adding or releasing an entry costs time for the entries on its own bytes only.
class Backlog {
public:
  /// Ascends in the order of submission.
  using Ticket = uint64_t;
  using Tickets = std::set<Ticket>;

  bool blocks(std::span<const Use> uses) const {
    return !entries.empty() && !conflictsOf(uses).empty();
  }

  /// An entry without a command is a mapping of the calling thread.
  Ticket add(std::span<const Use> uses, std::optional<Command> command = std::nullopt);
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
    std::optional<Command> command;
    uint64_t thread;
    Tickets awaited;
    size_t blockers;
    std::vector<Ticket> dependents;
  };

  /// Bytes with one last writer, and the readers since. Earlier entries are behind that writer.
  struct Segment {
    uint64_t end;
    Ticket writer = 0;
    Tickets readers;
  };
  /// By their first address.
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

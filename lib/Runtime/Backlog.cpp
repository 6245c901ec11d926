#include "Backlog.h"

#include <algorithm>
#include <atomic>

namespace hrx::runtime {

/// A `std::thread::id` may be reused once its thread has ended. This number never is.
static uint64_t thisThread() {
  static std::atomic<uint64_t> count = 0;
  thread_local const uint64_t number = ++count;
  return number;
}

static auto firstEndingAfter(auto &segments, uint64_t address) {
  auto after = segments.upper_bound(address);
  return after != segments.begin() && std::prev(after)->second.end > address ? std::prev(after)
                                                                             : after;
}

Backlog::Tickets Backlog::conflictsOf(std::span<const Use> uses) const {
  Tickets conflicts;
  for (Use use : uses)
    for (auto at = firstEndingAfter(segments, use.begin);
         use.begin < use.end && at != segments.end() && at->first < use.end; ++at) {
      if (at->second.writer != 0)
        conflicts.insert(at->second.writer);
      if (use.writes)
        conflicts.insert(at->second.readers.begin(), at->second.readers.end());
    }
  return conflicts;
}

/// Returns the first segment at or after the address.
Backlog::Segments::iterator Backlog::splitAt(uint64_t address) {
  auto at = firstEndingAfter(segments, address);
  if (at == segments.end() || at->first >= address)
    return at;
  auto upper = segments.emplace(address, at->second).first;
  at->second.end = address;
  return upper;
}

void Backlog::record(Use use, Ticket ticket) {
  splitAt(use.end);
  auto at = splitAt(use.begin);
  for (uint64_t done = use.begin; done < use.end; done = at++->second.end) {
    if (uint64_t gapEnd = at == segments.end() ? use.end : std::min(at->first, use.end);
        done < gapEnd)
      at = segments.emplace_hint(at, done, Segment{gapEnd});
    if (use.writes)
      at->second = {at->second.end, ticket};
    else
      at->second.readers.insert(ticket);
  }
}

void Backlog::forget(Use use, Ticket ticket) {
  // The segment just past the end is visited too, as it may now join the one before.
  for (auto at = firstEndingAfter(segments, use.begin);
       at != segments.end() && at->first <= use.end;) {
    Segment &segment = at->second;
    segment.readers.erase(ticket);
    if (segment.writer == ticket)
      segment.writer = 0;
    Segment *lower = at == segments.begin() ? nullptr : &std::prev(at)->second;
    bool joins = lower && lower->end == at->first && lower->writer == segment.writer &&
                 lower->readers == segment.readers;
    if (joins)
      lower->end = segment.end;
    bool isIdle = segment.writer == 0 && segment.readers.empty();
    at = joins || isIdle ? segments.erase(at) : std::next(at);
  }
}

Backlog::Ticket Backlog::add(std::span<const Use> uses, std::unique_ptr<Command> command) {
  Ticket ticket = ++lastTicket;
  Entry entry{{uses.begin(), uses.end()}, std::move(command), thisThread(), conflictsOf(uses)};
  entry.blockers = entry.awaited.size();
  for (Ticket earlier : entry.awaited)
    entries.at(earlier).dependents.push_back(ticket);
  for (Use use : entry.uses)
    if (use.begin < use.end)
      record(use, ticket);
  if (entry.command)
    commandTickets.insert(ticket);
  entries.emplace(ticket, std::move(entry));
  return ticket;
}

void Backlog::release(Ticket ticket, Tickets &freed) {
  Entry entry = std::move(entries.extract(ticket).mapped());
  commandTickets.erase(ticket);
  for (Use use : entry.uses)
    forget(use, ticket);
  for (Ticket later : entry.dependents)
    if (Entry &dependent = entries.at(later); --dependent.blockers == 0 && dependent.command)
      freed.insert(later);
}

bool Backlog::needsThisThread(Tickets tickets) const {
  // An entry waits only for older ones, so taking the newest first visits each entry once.
  while (!tickets.empty()) {
    auto found = entries.find(tickets.extract(std::prev(tickets.end())).value());
    if (found == entries.end())
      continue;
    const Entry &entry = found->second;
    if (!entry.command && entry.thread == thisThread())
      return true;
    tickets.insert(entry.awaited.begin(), entry.awaited.end());
  }
  return false;
}

} // namespace hrx::runtime

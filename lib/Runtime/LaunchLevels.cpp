#include "LaunchLevels.h"

#include <algorithm>

namespace hrx::runtime {

size_t LaunchLevels::follow(const std::vector<Placed> &earlier, size_t launch, const Touch &touch,
                            size_t level) const {
  for (auto other = earlier.rbegin(); other != earlier.rend() && other->level >= level; ++other) {
    Use theirs = other->touch.use;
    if (std::max(theirs.begin, touch.use.begin) >= std::min(theirs.end, touch.use.end))
      continue;
    // A program may promise that two launches are independent. That does not hold if they overlap
    // only because the caller passed the same memory for two buffers.
    if (other->touch.buffer != touch.buffer ||
        !program.launches[launch].isConcurrentWith(other->launch))
      return other->level + 1;
  }
  return level;
}

size_t LaunchLevels::place(size_t launch, std::span<const Touch> touches) {
  size_t level = 0;
  for (const Touch &touch : touches) {
    if (!spaces[touch.space].touched.conflictsWith({&touch.use, 1}))
      continue;
    level = follow(spaces[touch.space].writes, launch, touch, level);
    if (touch.use.writes)
      level = follow(spaces[touch.space].reads, launch, touch, level);
  }
  for (const Touch &touch : touches) {
    Space &space = spaces[touch.space];
    space.touched.add({&touch.use, 1});
    std::vector<Placed> &list = touch.use.writes ? space.writes : space.reads;
    list.insert(std::ranges::upper_bound(list, level, {}, &Placed::level), {level, launch, touch});
  }
  return level;
}

} // namespace hrx::runtime

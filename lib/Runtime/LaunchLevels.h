// Sorts a program's launches into levels, before its temporary buffers have addresses.
#pragma once

#include "Hazards.h"
#include "hrx/Artifact/Program.h"

namespace hrx::runtime {

class LaunchLevels {
public:
  /// Bytes of one of the program's buffers.
  struct Touch {
    size_t buffer;
    /// Buffers that share an allocation have the same space. `use` counts from the start of it.
    size_t space;
    Use use;
  };

  explicit LaunchLevels(const ProgramEntry &program)
      : program(program), spaces(program.args.size() + program.temporaries.size()) {}

  /// The first level, from 0, that follows each earlier launch that this one must wait for.
  size_t place(size_t launch, std::span<const Touch> touches);

private:
  struct Placed {
    size_t level;
    size_t launch;
    Touch touch;
  };
  /// Both lists are sorted by level.
  struct Space {
    std::vector<Placed> reads;
    std::vector<Placed> writes;
    /// A launch that does not conflict with this needs no scan of the lists.
    Footprint touched;
  };

  size_t follow(const std::vector<Placed> &earlier, size_t launch, const Touch &touch,
                size_t level) const;

  const ProgramEntry &program;
  std::vector<Space> spaces;
};

} // namespace hrx::runtime

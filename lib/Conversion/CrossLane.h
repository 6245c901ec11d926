// Moves values of any type between the lanes of a wave.
#pragma once

#include "KernelLowering.h"

namespace hrx {

class CrossLane {
public:
  CrossLane(Emitter &b, const Chip &chip, unsigned waveSize)
      : waveSize(waveSize), b(b), family(chip.amd()) {}

  /// This lane's number, as an i32. Not for use in whole-wave mode.
  Value laneNumber();

  Value fromLane(Value value, Value lane);
  /// Cheaper, where the lane is known to lie in the same run of 32.
  Value fromLaneOfSameHalf(Value value, Value lane);
  Value fromUniformLane(Value value, Value lane);
  Value fromFirstLane(Value value);
  /// From the lane whose number differs from this one's in the bits of `mask`.
  Value fromXorLane(Value value, unsigned mask);

  /// Every lane gets the combination of its aligned run of `width` lanes. All must be active.
  Value reduce(Value value, loom::Combiner kind, unsigned width);
  /// The combination of the lanes up to this one, or down to it, in its run of `width`.
  Value scan(Value value, loom::Combiner kind, unsigned width, bool exclusive, bool reverse);

  /// Runs `compute` with all lanes active; those that were not hold `fillers` for `values`.
  ///
  /// It may use only its operands and constants, and not the lane's number, which rules out
  /// `fromLane` and so `fromXorLane` with a mask of 32 or more. LLVM would compute anything else
  /// in all lanes too, over what the inactive ones keep in its registers. This is checked.
  Value inWholeWave(ValueRange values, ValueRange fillers, function_ref<Value(ValueRange)> compute);

  const unsigned waveSize;

private:
  /// Whether the lane's number has `bit`, from a constant mask. LLVM would share a computed number
  /// with code outside whole-wave mode, and overwrite it in lanes that still need it.
  Value hasLaneBit(unsigned bit);
  /// Applies `move` to each 32-bit word of the values, which have one type.
  Value byWords(ValueRange values, function_ref<Value(ValueRange)> move);
  Value dpp(Value value, unsigned control);
  /// For chips on which no instruction crosses between the halves of a wave.
  Value throughLds(Value value, Value lane);

  Emitter &b;
  const AmdFeatures &family;
  /// A word of LDS for each lane of this wave, once `throughLds` has needed it.
  Value mailbox;
};

} // namespace hrx

import numpy as np
from elements import i16, i32, i64, random
from probes import Data, Probe, main

# Only instruction selection sees that the first two lanes of %shifted do not depend on %y.
LOOP = """
  %zero = scalar.constant 0 : $A
  %one = scalar.constant 1 : $A
  %three = scalar.constant 3 : i8
  %four = scalar.constant 4 : i8
  %count, %last = scf.while(%i = %zero : $A, %y = %b : $A) -> ($A, $A) {
    %byte = scalar.trunci %y : $A to i8
    %lanes = vector.from_elements %three, %four, %byte, %byte, %byte, %byte, %byte, %byte
      : vector<8xi8>
    %counts = vector.from_elements %four, %three, %four, %three, %four, %three, %four, %three
      : vector<8xi8>
    %shifted = vector.shli %lanes, %counts : vector<8xi8>
    %first = vector.extract %shifted[0] : vector<8xi8> -> i8
    %second = vector.extract %shifted[1] : vector<8xi8> -> i8
    %sum = scalar.addi %first, %second : i8
    %wide = scalar.extui %sum : i8 to $A
    %next = scalar.xori %i, %wide : $A
    %goes_on = scalar.cmpi ult, %i, %a : $A
    scf.condition %goes_on, %i, %next : i1, $A, $A
  } do(%i: $A, %y: $A) {
    %more = scalar.addi %i, %one : $A
    scf.yield %more, %y : $A, $A
  }
  %r = scalar.addi %last, %b : $A
"""


def probes(target):
    for t in i16, i32, i64:
        trips, starts = random.randint(0, 9, 64), np.arange(64)
        yield Probe(f"last {t.name}", LOOP, [Data(t, trips), Data(t, starts)],
                    [Data(t, (trips ^ 80) + starts)])


main(probes)

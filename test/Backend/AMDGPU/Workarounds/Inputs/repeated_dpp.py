import numpy as np
from elements import i1, i32
from probes import Data, Memory, Probe, main

ITEMS, ROWS, MASKS = 64, 20, range(1, 16)
KEPT, ADDED = i32.noise(2, ITEMS)
STORE = "view.store<volatile> {}, %b[{}, %id] : i32, $B"


def probes(target):
    """Each result is stored at once, and again by the lanes of a branch. They are more than fit in
    the registers, but the rows that they are made of are few."""
    rows, chosen = i32.noise(ROWS, ITEMS), np.arange(ITEMS) % 3 == 0
    lines, names, values = ["%width = scalar.constant 32 : i32"], [], []
    lines += [f"%mask{mask} = scalar.constant {mask} : i32" for mask in MASKS]
    for row in range(ROWS):
        lines.append(f"%x{row} = view.load<volatile> %a[{row}, %id] : $A -> i32")
        for mask in MASKS:
            name = f"%y{row}_{mask}"
            lines += [f"{name}_theirs, {name}_valid = kernel.subgroup.shuffle<xor> %x{row},"
                      f" %mask{mask}, %width : i32, i32, i32",
                      f"{name}_part = scalar.andi {name}_theirs, %c : i32",
                      f"{name} = scalar.ori {name}_part, %d : i32", STORE.format(name, 0)]
            names.append(name)
            values.append(rows[row][np.arange(ITEMS) ^ mask] & KEPT | ADDED)
    names += [f"%x{row}" for row in range(ROWS)] + ["%c", "%d"]
    after = np.where(chosen, [*values, *rows, KEPT, ADDED], 0)
    lines += ["scf.if %e {", *(STORE.format(name, 1 + at) for at, name in enumerate(names)), "}"]
    after = np.vstack([values[-1], after])
    yield Probe("in a branch", "\n  ".join(lines),
                [Memory(i32, rows), Memory(i32, 0 * after, after), Data(i32, KEPT),
                 Data(i32, ADDED), Data(i1, chosen)])


main(probes)

#!/usr/bin/env python3
"""Writes docs/reference/ops.md: hrxc --list-ops | utils/op-table.py > docs/reference/ops.md

Fails if an op fits no row below, or a row no op.
"""
import re
import sys

# A pattern for the whole name, in which S stands for scalar and vector; then the form that
# follows the name, and the meaning. An op belongs to the first row that fits.
SECTIONS = {
    "Records": [
        (r"amdgpu.target|target.generic", "<chip> @t {subgroup_size = 64}", "A target."),
        (r"config.def", "@k = 8 : T", "A key with a default."),
        (r"config.decl|config.get", "@k : T", "Declares or reads a key."),
        (r"global.constant", "@c : T = 2", "A constant."),
        (r"global.rodata(.def)?", '@d = align(4) bytes("00ff")', "Read-only data."),
        (r"global.load", "@g : T", "A global's value."),
        (r"func.def|kernel.def", "@f(%a: T) ... { ... }", "A function or kernel."),
        (r"func.template|template.def", "<family> @f(%a: T) -> (R) { ... }", "An implementation."),
        (r".*\.decl|module.import", "...", "Declares what another record defines."),
        (r"(func|template).call", "@f(%a) : (T) -> (R)", "Calls by name."),
        (r"(func|template).apply", "<family>(%a) : (T) -> (R)", "Calls the best implementation."),
        (r"kernel.launch.config", "workgroups(%x, %y, %z) workgroup_size(%x, %y, %z) : index",
         "Ends a kernel's first region."),
        (r".*\.(return|yield)", "%a, %b : T, U", "Ends a region."),
    ],
    "Programs": [
        (r"command(.program)?.def", "@p(%n: T) launch(%b: buffer) { ... }", "A program."),
        (r"command(.program)?.launch", "@p[%n](%b) : [T](buffer)", "Runs another program."),
        (r"kernel.launch", "@k[%n](%a) : [T](U)", "Runs a kernel on a workload."),
        (r"kernel.dispatch", "@k[%x, %y](%a) : [index, index](U)", "Runs a kernel on a grid."),
        (r".*\.(serial|concurrent)", "{ ... }", "Launches in order, or promised not to conflict."),
        (r"command.parameter", '%b, "name.{}"[%i] : VIEW', "Named bytes in a buffer."),
        (r"command.parameter.base", "%w : VIEW -> buffer", "Its buffer, from its start on."),
    ],
    "Control flow": [
        (r"scf.for", "%i = [%lo to %hi step %s](%x = %a : T) -> (T) { ... }", "A counted loop."),
        (r"scf.while", "(%x = %a : T) -> (U) { ... } do(%y: U) { ... }", "Tests, then repeats."),
        (r"scf.condition", "%go, %y : i1, U", "Ends a test."),
        (r"scf.if", "%c -> (T) { ... } else { ... }", "A branch."),
        (r"scf.switch", "%k -> (T) { case 0 { ... } default { ... } }", "Keys ascend."),
        (r"scf.lookup", "%k { 0 = (%a) } default(%b) : T", "Picks a row of values."),
        (r"(scf|vector).select", "%c, %a, %b : T", "Picks a whole value, or each lane."),
        (r"kernel.exit", "%c : i1", "Ends the work-items where it is true."),
        (r"scf.schedule.fence", "", "No effect."),
    ],
    "Promises and assertions": [
        (r"(index|scalar).assume", "%a [predicates] : T", "The same values, with facts."),
        (r".*\.constexpr", "%a : T", "An error unless it is a constant."),
        (r"kernel.assert", '%c "text" : i1', "Traps if false."),
        (r"sanitizer.assert.(value|op)", "%a [predicates] : T", "Traps if any is false."),
        (r"sanitizer.assert.access", "<read> %w[%i] : VIEW", "Traps outside the view."),
        (r"sanitizer.assert.layout", "%w : VIEW -> VIEW", "Traps if extents or strides differ."),
    ],
    "Arithmetic": [
        (r"(S|index).constant|vector.splat[fi]", "1 : T", "A literal, in every lane."),
        (r"S.poison|vector.empty", ": T", "A value not to be stored; a vector of no lanes."),
        (r"index.cmp|S.cmp[if]", "slt, %a, %b : T", "Vectors add `-> MASK`."),
        (r"index.scale", "%i, %bytes : index, offset -> offset", "Their product."),
        (r"index.madd|S.fma[if]", "%a, %b, %c : T", "a * b + c; floats round once."),
        (r"(S|index).divrem.*", "%a, %b : T", "The quotient, then the remainder."),
        (r"(S|index).(add|sub|mul|(ceil|floor)?div|rem|min|max)(f|[su]?i)?", "%a, %b : T",
         "`s` and `u` give the signedness. `remf` is C's `fmod`."),
        (r"(S|index).(and|x?or|shl|shr[su]|rot[lr])i", "%a, %b : T", "Bitwise."),
        (r"(S|index).ct(lz|tz|pop)i", "%a : T", "Leading zeros, trailing zeros, set bits."),
        (r"S.((min|max)(num|imum)|copysign|pow|atan2)f", "%a, %b : T", "As in C23."),
        (r"S.(neg|abs|sign)[if]", "%a : T", "The sign is -1, 0 or 1."),
        (r"S.(floor|ceil|trunc|round(even)?)f", "%a : T", "`roundf` sends ties away from zero."),
        (r"S.is(nan|inf|finite)f", "%a : T", "Gives i1."),
        (r"S.(exp(2|m1)?|log(2|10|1p)?|r?sqrt|cbrt|erfc?|a?(sin|cos|tan)h?)f", "%a : T",
         "As in C."),
        (r"S.(sin|cos)turnsf", "%a : T", "1 is a full circle."),
        (r"S.(logistic|silu|softplus)f", "%a : T", "Activations."),
        (r"S.geluf", "<erf> %a : T", "Also `<tanh>`, and `<logistic>` with `{scale = s}`."),
        (r"S.clampf", "<number> %a, %lo, %hi : T", "`ieee` and `ordered` let a NaN through."),
        (r"S.(ext[su]i|trunci|extf|fptrunc|[su]itofp|fpto[su]i|bitcast)|.*index.cast",
         "%a : T to U", "Conversions. Floats go to integers towards zero."),
        (r"S.bitfield.extract[us]", "%a {offset = 4, width = 4} : T -> U", "Extends a field."),
        (r"vector.bitfield.insert", "%f into %a {offset = 4, width = 4} : F, T", "Sets a field."),
        (r"vector.bit(un)?pack[us]?", "<4> %a : T -> U", "Fields of a little-endian stream."),
    ],
    "Vectors": [
        (r"vector.(splat|from_elements)", "%a, ... : T", "From one scalar, or one for each lane."),
        (r"vector.iota", "%base step %s : T", "base + i * s in lane i."),
        (r"vector.mask.range", "[%lo to %hi step %s] : index -> MASK", "lo + i * s < hi."),
        (r"vector.(extract|slice)", "%v[%i] : T -> U", "Drops leading axes; takes a window."),
        (r"vector.insert", "%x into %v[%i] : U, T", "A copy with one part replaced."),
        (r"vector.(concat|(de)?interleave)", "<axis> %a, ... : T, ... -> U", "Along one axis."),
        (r"vector.(broadcast|refine)", "%v : T -> U", "Stretches axes of size 1; no change."),
        (r"vector.transpose", "<[1, 0]> %v : T -> U", "Permutes axes."),
        (r"vector.shuffle", "<[1, 0, 3, 3]> %v : T", "Picks lanes."),
        (r"vector.table.lookup", "%table[%codes] : T, C -> R", "A table entry for each code."),
        (r"vector.table.quantize", "%v, %limits {nan = zero, tie = lower} : T, L -> R",
         "The number of each lane's bin."),
        (r"vector.reduce(.axes)?", "<addf> %v, %init [axes [0]] : T, R", "Folds in lane order."),
        (r"vector.dot(2?f|4i)", "[<u8s8>] %a, %b, %sum : T, T, R",
         "Adds the products of all lanes, of pairs, or of fours."),
        (r"vector.dot8i4", "<u4s4> %a, %b, %sum : T", "Eight nibbles in each i32."),
        (r"vector.dot4f8", "<fp8bf8> %a, %b, %sum : T, R", "Four 8-bit floats in each i32."),
    ],
    "Memory": [
        (r"buffer.view", "%b[%bytes] : buffer -> VIEW", "A window."),
        (r"buffer.alloca", "<workgroup> align(16) %bytes : buffer",
         "Or `<private>`; `<global>` in a program."),
        (r"buffer.assume\..*", "[<space>] %b, ... [{minimum_alignment = 16}] : buffer, ...",
         "The same buffers, with a fact."),
        (r"buffer.constant", 'utf8("text") : buffer', "Read-only data."),
        (r"buffer.length", "%b", "The size of read-only data."),
        (r"buffer.pack", "[align(4) %n, ...] : offset", "The total size, then each start."),
        (r"buffer.(load.i8.u|store.i8)", "[%x,] %b[%bytes]", "One byte, in an i32."),
        (r"buffer.(copy|compare)", "%a[%bytes], %b[%bytes], %n",
         "From a to b, without overlap; -1, 0 or 1."),
        (r"buffer.fill", "%x, %b[%bytes], %n : T", "Repeats a value's bytes."),
        (r"view.(subview|refine)", "%w[%i] : VIEW -> VIEW", "`refine` has no indices."),
        (r"(view|vector).load", "%w[%i] : VIEW -> T", "A vector lies along the last axes."),
        (r"(view|vector).store", "%x, %w[%i] : T, VIEW", "Both take `<volatile>`."),
        (r"vector.load.(mask|expand)", "%w[%i], %mask, %else : VIEW, MASK, T",
         "`expand` reads consecutive elements."),
        (r"vector.store.(mask|compress)", "%v, %w[%i], %mask : T, VIEW, MASK", "The reverse."),
        (r"vector.(gather|scatter)(.mask)?", "... %w[%i][%offsets] ...",
         "Loads and stores with an offset for each lane."),
        (r"view.prefetch", "%w[%i] {intent = read, locality = l2} : VIEW", "No effect."),
        (r"view.atomic.(load|store)", "... {ordering = acquire, scope = system} ...",
         "Otherwise as the plain ones."),
        (r".*\.atomic.(rmw|reduce)(.mask)?",
         "<addi> %x, %w[%i] {ordering = relaxed, scope = device} : T, VIEW",
         "`rmw` gives the old value. Vectors add `[%offsets]`."),
        (r".*\.atomic.cmpxchg", "%old, %new, %w[%i] {success_ordering = ...,"
         " failure_ordering = ..., scope = ...} : T, VIEW -> T", "Gives the old value."),
        (r"buffer.fence", "scope(system) ordering(acquire)", "Orders, without waiting."),
        (r"kernel.barrier(.arrive)?", "<workgroup> scope(workgroup) ordering(acq_rel)",
         "`arrive` adds `-> kernel.barrier.phase`."),
        (r"kernel.async.(copy|gather)(.mask)?", "%from to %to [, %c] {...} : VIEW to VIEW [, i1]"
         " -> kernel.async.token", "`gather` fills the lane's own row."),
        (r"kernel.async.group", "%t, ... : kernel.async.token, ... -> kernel.async.group",
         "Groups transfers."),
        (r"kernel.(async|barrier).wait", "%h [{newer_groups = 0}] : HANDLE", "Completes them."),
    ],
    "Encodings and matrices": [
        (r"encoding.layout.(dense|strided)", "[%pitch, 1] : encoding<layout>",
         "Strides count elements; `dense` has none."),
        (r"encoding.define", "#family<key=value> : encoding<schema>", "An encoding as a value."),
        (r"encoding.*assume.*", "...", "The same encoding."),
        (r"encoding.isa", "<#ggml.q4_k> %e : E", "Whether it is exactly that."),
        (r"encoding.matches", "<element_format = u4> %e : E", "Whether it has those parameters."),
        (r"vector.(de|en)code", "%v using %e {scale = %s : S} : T, E -> R", "Applies a schema."),
        (r"vector.transform", "%v, %e : T, E -> T", "Hadamard's transform."),
        (r"vector.fragment", "<lhs> %v shape [%m, %k] [using {schema = %e : E}] : T",
         "Declares a payload's role."),
        (r"vector.fragment.(load|store)", "<rhs> [%v,] %w[%r, %c] shape [%k, %n] : ...",
         "A wave reads or writes a tile."),
        (r"vector.fragment.repack", "<rhs> %v shape [%k, %n] : T -> U", "Changes its role."),
        (r"vector.mma", "[<saturate>] %a, %b, %c : A, B, C", "a * b + c."),
    ],
    "Work-items": [
        (r"kernel.work(item|group).(id|size|count|dispatch.id)", "<x> : index", "Along one axis."),
        (r"(kernel|target).subgroup.(id|lane.id|size|count)", ": index", "Waves and lanes."),
        (r"kernel.subgroup.shuffle", "<xor> %v, %d, %width : T, i32, i32",
         "Or `up`, `down`, `index`. Gives a value and its validity."),
        (r"kernel.subgroup.broadcast(.first)?", "%v [from %lane] : T [, i32]", "One lane's value."),
        (r"kernel.\w+.reduce", "<addf> %v : T", "Combines."),
        (r"kernel.\w+.scan", "<addf> %v {mode = inclusive, direction = forward} : T",
         "Or `exclusive`, `reverse`."),
        (r"kernel.\w+.vote.\w+", "%c : i1 [-> INTEGER]", "`ballot` has a bit for each lane."),
        (r"kernel.subgroup.active.mask", ": i64", "The active lanes."),
        (r"kernel.subgroup.match.\w+", "%v : T -> i64 [, i1]", "The lanes with the same value."),
    ],
}


def main() -> None:
    remaining = [line.split()[0] for line in sys.stdin]
    print("# Ops\n\nGenerated by `utils/op-table.py` from `hrxc --list-ops`."
          " [language.md](language.md) has the rules.")
    for title, rows in SECTIONS.items():
        print(f"\n## {title}\n\n| Ops | Form | Meaning |\n|---|---|---|")
        for pattern, form, meaning in rows:
            fits = re.compile(pattern.replace("S", "(scalar|vector)")).fullmatch
            names = " ".join(f"`{name}`" for name in remaining if fits(name))
            if not names:
                sys.exit(f"no op fits {pattern}")
            remaining = [name for name in remaining if not fits(name)]
            print(f"| {names} | {form and f'`{form}`'} | {meaning} |")
    if remaining:
        sys.exit("no row describes " + ", ".join(remaining))


if __name__ == "__main__":
    main()

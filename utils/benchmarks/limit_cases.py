"""Inputs on both sides of each limit in docs/reference/diagnostics.md, and ones that blow up."""
import dataclasses
import json
import re
from collections.abc import Callable, Iterator

MIB = 1 << 20


@dataclasses.dataclass
class Case:
    name: str
    source: str
    # Part of the error's message; empty if the input must compile.
    refusal: str = ""
    flags: str = ""
    files: dict[str, str] = dataclasses.field(default_factory=dict)
    # Where the error must point, if not at a line of the source.
    place: str = r"input\.loom:\d+:\d+"
    # LLVM needs many seconds for it.
    is_slow: bool = False


def kernel(body: str = "", host: str = "", groups: str = "%one", items: int = 1) -> str:
    return f"""kernel.def @k(%n: index) {{
%one = index.constant 1 : index
%items = index.constant {items} : index
{host}
kernel.launch.config workgroups({groups}, %one, %one) workgroup_size(%items, %one, %one) : index
}} launch(%n: index, %x0: f32, %data: buffer) {{
%start = index.constant 0 : offset
%zero = index.constant 0 : index
%one = index.constant 1 : index
%out = buffer.view %data[%start] : buffer -> view<1000000xf32>
%is = index.cmp eq, %n, %one : index
{body}
kernel.return
}}
"""


def lines(count: int, line: str) -> str:
    """`$` counts from 1, and `^` is one less."""
    return "".join(line.replace("$", str(n + 1)).replace("^", str(n)) + "\n" for n in range(count))


def store(value: str = "%x0", index: str = "%n") -> str:
    return f"view.store {value}, %out[{index}] : f32, view<1000000xf32>\n"


def loops(trips: list[int], body: str, policy: str = "unroll", end: str = "") -> str:
    for level, count in enumerate(trips):
        body = (f"%end{level} = index.constant {count} : index\n"
                f"scf.for %i{level} = [%zero to {end or f'%end{level}'} step %one] "
                f"{policy.replace('$', f'%end{level}')} {{\n{body}}}\n")
    return body


def calls(depth: int, fanout: int, op: str = "func.call @f^") -> str:
    is_template = op.startswith("template")
    head, end = ("template.def<@f$> @g$", "template") if is_template else ("func.def @f$", "func")
    body = lines(fanout, "%x$ = CALL(%x^) : (f32) -> (f32)").replace("CALL", op)
    form = head + "(%x0: f32) -> (f32) {\nBODY" + end + f".return %x{fanout} : f32\n}}"
    leaf = form.replace("$", "0").replace("BODY", lines(fanout, "%x$ = scalar.mulf %x^, %x^ : f32"))
    return (leaf + "\n" + lines(depth - 1, form.replace("BODY", body))
            + kernel(f"%y = {op.replace('^', str(depth - 1))}(%x0) : (f32) -> (f32)\n"
                     + store("%y")))


def vectors(lanes: int, op: str = "vector.mulf %v, %v") -> str:
    vector = f"vector<{lanes}xf32>"
    return (f"%v = vector.load %out[%n] : view<1000000xf32> -> {vector}\n%w = {op} : {vector}\n"
            f"vector.store %w, %out[%one] : {vector}, view<1000000xf32>\n")


def allocation(space: str, size: int) -> str:
    return kernel(f"""%size = index.constant {size} : offset
%memory = buffer.alloca<{space}> align(4) %size : buffer
%words = buffer.view %memory[%start] : buffer -> view<{size // 4}xf32>
view.store<volatile> %x0, %words[%n] : f32, view<{size // 4}xf32>""")


def padded(size: int) -> str:
    return (kernel() + "// padding\n" * (size // 11))[:size - 1].rstrip("/").ljust(size)


def defines(count: int, text: str, first: str = "") -> dict[str, str]:
    return {"flags.txt": f"-D P0={first}\n" + lines(count - 1, text)}


def edge(name: str, limit: int, make: Callable[[int], str], refusal: str, flags: str = "",
         is_slow: bool = False) -> Iterator[Case]:
    yield Case(f"{name}: {limit:,}", make(limit), "", flags, is_slow=is_slow)
    yield Case(f"{name}: {limit + 1:,}", make(limit + 1), refusal, flags)


def stated_limits() -> Iterator[Case]:
    yield from edge("source bytes", 16 * MIB, padded, "size in bytes")
    tokens = len(re.findall(r"->|\d+|[%@]?[\w.]+|\S", kernel()))
    yield from edge("tokens", 1_000_000, lambda n: kernel() + "low.filler " * (n - tokens),
                    "number of tokens")
    yield from edge("letters in a name", 1024, lambda n: kernel(
        f"%{'a' * (n - 1)} = index.constant 1 : index"), "length of this name")
    yield from edge("kernel arguments", 4096, lambda n: kernel().replace(
        "%data: buffer", lines(n - 3, "%a$: i32,") + "%data: buffer"), "length of this list")
    yield from edge("cases", 4096, lambda n: kernel(
        "scf.switch %n {\n" + lines(n, "case $ { }") + "default { " + store() + "} }"),
        "length of this list", is_slow=True)
    yield from edge("exits", 128, lambda n: kernel(lines(
        n, "%k$ = index.constant $ : index\n%e$ = index.cmp eq, %n, %k$ : index\n"
        "kernel.exit %e$ : i1\n" + store("%x0", "$"))), "number of exits")
    yield from edge("values in an encoding", 1024, lambda n: (
        "#a0 = #x\n" + lines(n, "#a$ = #x<inner=#a^>") + kernel()), "values in this encoding")
    yield from edge("kernels of 100,000 ops", 6, lambda n: "".join(
        kernel(loops([49_500], "")).replace("@k", f"@k{k}")
        for k in range(n)), "ops in all kernels")
    for depth, refusal in ((128, ""), (129, "nesting of placeholders")):
        yield Case(f"nested placeholders: {depth}", kernel(f"@P{depth - 1}@"), refusal,
                   "@flags.txt", defines(depth, "-D P$=@P^@"))
    yield from edge("nested regions", 128, lambda n: kernel(
        "scf.if %is {\n" * (n - 1) + store() + "}\n" * (n - 1)), "depth of nesting")
    yield from edge("nested attributes", 128, lambda n: (
        "amdgpu.target<gfx1100> @t {a = " + "[" * n + "]" * n + "}\n" + kernel()),
        "depth of nesting")
    yield from edge("nested calls", 256, lambda n: calls(n - 1, 1), "depth of calls")
    yield from edge("nested templates", 256, lambda n: calls(n - 1, 1, "template.apply<@f^>"),
                    "depth of calls")
    # A trip, its `unroll` and its body count one each.
    for trips, refusal in ((83_000, ""), (84_000, "number of ops")):
        yield Case(f"ops: {trips:,} trips of three",
                   kernel(loops([trips], "%unused = index.add %n, %i0 : index\n")), refusal)
    yield from edge("lanes", 4096, lambda n: kernel(vectors(n)), "number of lanes", is_slow=True)
    yield from edge("axes", 15, lambda n: kernel(
        f"%v = buffer.view %data[%start] : buffer -> view<{'2x' * n}f32>\n"
        f"view.store %x0, %v[{', '.join(['%n'] * n)}] : f32, view<{'2x' * n}f32>"), "rank")
    yield from edge("work-items in a workgroup", 1024, lambda n: kernel(items=n),
                    "workgroup's size")
    yield from edge("work-items along an axis", 2**32 - 1, lambda n: kernel(
        host=f"%groups = index.constant {n} : index", groups="%groups"), "workgroups along x")
    yield from edge("LDS bytes", 64 << 10, lambda n: allocation("workgroup", n), "workgroup memory")
    yield from edge("LDS bytes on gfx950", 160 << 10, lambda n: allocation("workgroup", n),
                    "workgroup memory", "--target gfx950")
    for target in ("gfx1030", "gfx1100", "gfx1201", "gfx942"):
        yield from edge(f"private bytes on {target}", 127 << 10, lambda n: allocation("private", n),
                        "private memory", f"--target {target}")
    yield from edge("formula nesting", 256, lambda n: kernel(
        host="%g0 = index.add %n, %one : index\n" + lines(n - 2, "%g$ = index.max %g^, %n : index"),
        groups=f"%g{n - 2}"), "nesting of a launch formula")


def blow_ups() -> Iterator[Case]:
    size, ops = "size in bytes", "number of ops"
    for name, first in (("text", "abcdefgh"), ("nothing", "")):
        yield Case(f"placeholders that double {name}", "@P99@", size, "@flags.txt",
                   defines(100, "-D P$=@P^@@P^@", first))
    yield Case("placeholders that double a missing one", "@P99@", size, "@flags.txt",
               defines(100, "-D P$=@P^@@P^@", "@NONE@"))
    yield Case("a large placeholder, used often", "@A@\n" * 5000, size, "--define-file A=a",
               {"a": "x" * MIB})
    yield Case("a million missing placeholders", lines(1_000_000, "@A$@"), "has no value")
    yield Case("a placeholder that names itself", "@A@", "in terms of itself", "-D A=@A@")
    yield Case("a chain of 20,000 formulas", "@A19999@", "nesting of placeholders", "@flags.txt",
               {"flags.txt": "-D A20000=1\n" + lines(20000, "--let A^=A$+1")}, "hrxc")
    yield Case("an endless source", "", "not Loom source", "/dev/zero", place="/dev/zero:1:1")
    yield Case("an endless config file", kernel(), "not JSON", "--config-file /dev/zero",
               place="hrxc")

    yield Case("calls that double", calls(100, 2), ops)
    yield Case("templates that double", calls(100, 2, "template.apply<@f^>"), ops)
    yield Case("a function that calls itself", calls(2, 1).replace("call @f0", "call @f1"),
               "calls itself")
    yield Case("a template that applies itself",
               calls(2, 1, "template.apply<@f^>").replace("apply<@f0", "apply<@f1"),
               "depth of calls")
    yield Case("100 kernels that blow up", calls(100, 2) + "".join(
        kernel("%y = func.call @f99(%x0) : (f32) -> (f32)").replace("@k", f"@k{n}")
        for n in range(99)), ops)
    yield Case("doubling calls for every target", calls(100, 2), ops,
               "--target gfx1030,gfx1100,gfx1101,gfx1102,gfx1200,gfx1201,gfx90a,gfx942,gfx950")
    yield Case("doubling calls in 1,000 variants", calls(100, 2) + "config.decl @c : index", ops,
               "--variants v.json", {"v.json": json.dumps({"config": {"c": list(range(1000))}})})
    yield Case("2^62 unrolled trips", kernel(loops([2**62], store())), ops)
    yield Case("40 unrolled loops of two", kernel(loops([2] * 40, store())), ops)
    yield Case("three loops, each unrolled by 1,000",
               kernel(loops([1000] * 3, store("%x0", "%i0"), "unroll($)", "%n")), ops)
    yield Case("4,096 lanes, unrolled 10,000 times", kernel(loops([10_000], vectors(4096))), ops)
    yield Case("4,096 sines, unrolled 100 times",
               kernel(loops([100], vectors(4096, "vector.sinf %v"))), ops)
    yield Case("5,000 sums of 4,096 lanes", kernel(vectors(4096) + lines(
        5000, "%x$ = vector.reduce<addf> %v, %x^ : vector<4096xf32>, f32") + store("%x5000")), ops)
    yield Case("90,000 constants of 4,096 lanes", kernel(lines(
        90_000, "%c$ = vector.constant $ : vector<4096xi64>")))
    yield Case("a table of 4,096, looked up 4,096 times", kernel(vectors(4096) + """
%codes = vector.bitcast %v : vector<4096xf32> to vector<4096xi32>
%r = vector.table.lookup %v[%codes] : vector<4096xf32>, vector<4096xi32> -> vector<4096xf32>
vector.store %r, %out[%n] : vector<4096xf32>, view<1000000xf32>"""), ops)
    yield Case("20,000 dead uses of a vector of late size, unrolled 40,000 times", kernel(
        "%four = index.constant 4 : index\n%size = index.constexpr %four : index\n"
        "%never = scalar.constant false : i1\n" + loops([40_000], (
            "%v = vector.splat %x0 : vector<[%size]xf32>\nscf.if %never {\n"
            + lines(20_000, "%w$ = vector.negf %v : vector<[%size]xf32>") + "}\n"))))
    yield Case("a formula that doubles", kernel(
        host="%g0 = index.add %n, %one : index\n" + lines(99, "%g$ = index.mul %g^, %g^ : index"),
        groups="%g99"), "length of this launch formula")

    for count, refusal in ((120_000, ""), (400_000, "number of tokens")):
        chain = lines(count, "%x$ = scalar.mulf %x^, %x0:f32") + store(f"%x{count}")
        yield Case(f"a chain of {count:,} ops", kernel(chain), refusal, is_slow=not refusal)
    yield Case("a chain of 100,000 sums, as an index", kernel(
        "%i0 = kernel.workitem.id<x> : index\n" + lines(100_000, "%i$ = index.add %i^, %n : index")
        + store("%x0", "%i100000"), items=64), is_slow=True)
    yield Case("a chain of 100,000 conditions", kernel(
        "%c0 = index.cmp ult, %n, %one : index\n"
        + lines(100_000, "%c$ = scalar.xori %c^, %is : i1")
        + "scf.if %c100000 {\n" + store() + "}"), is_slow=True)
    yield Case("conditions that double", kernel(
        "%c0 = index.cmp ult, %n, %one : index\n"
        + lines(100, "%d$ = scalar.andi %c^, %is : i1\n%c$ = scalar.andi %c^, %d$ : i1")
        + "scf.if %c100 {\n" + store() + "}"))
    yield Case("sums that double", kernel(
        "%i0 = kernel.workitem.id<x> : index\n"
        + lines(100, "%j$ = index.add %i^, %n : index\n%i$ = index.add %i^, %j$ : index")
        + store("%x0", "%i100"), items=64))
    yield Case("a chain of 50,000 promises", kernel(
        "%i0 = index.add %n, %one : index\n"
        + lines(50_000, "%i$ = index.assume %i^ [lt(%i^, %n)] : index") + store("%x0", "%i50000")),
        is_slow=True)
    yield Case("a chain of 5,000 views", kernel(
        "%v0 = view.subview %out[%n] : view<1000000xf32> -> view<9xf32>\n"
        + lines(5000, "%v$ = view.subview %v^[%n] : view<9xf32> -> view<9xf32>")
        + "view.store %x0, %v5000[0] : f32, view<9xf32>"), is_slow=True)
    yield Case("a chain of 50,000 layouts", kernel(
        "%l0 = encoding.layout.dense : encoding<layout>\n"
        "%s = encoding.layout.strided [%n] : encoding<layout>\n"
        + lines(50_000, "%l$ = scf.select %is, %l^, %s : encoding<layout>")
        + "%v = buffer.view %data[%start] : buffer -> view<9xf32, %l50000>\n"
        "view.store %x0, %v[1] : f32, view<9xf32, %l50000>"), "depth of")
    yield Case("100,000 exits", kernel("kernel.exit %is : i1\n" * 100_000), "number of exits")
    yield Case("100,000 attributes", "amdgpu.target<gfx1100> @t {" + lines(100_000, "a$ = 1,")
               + "b = 1}\n" + kernel(), "length of this list")
    yield Case("aliases that double", "#a0 = #x<k=1>\n" + lines(99, "#a$ = #x<l=#a^, r=#a^>")
               + kernel("%e = encoding.define #a99 : encoding<schema>"), "values in this encoding")
    yield Case("LDS that fits only without its padding", kernel("".join(
        f"%size{n} = index.constant 21845 : offset\n"
        f"%lds{n} = buffer.alloca<workgroup> align(16) %size{n} : buffer\n"
        f"%words{n} = buffer.view %lds{n}[%start] : buffer -> view<9xf32>\n"
        f"view.store<volatile> %x0, %words{n}[%n] : f32, view<9xf32>\n" for n in range(3))),
        "bytes of workgroup memory, with what the compiler adds, is past the limit of 65536")
    yield Case("4 MiB of data, loaded 10,000 times",
               f'global.rodata.def @d = bytes("{"ab" * 4 * MIB}")\n' + kernel(lines(10_000, """\
%d$ = global.load @d : buffer""") + """%v = buffer.view %d1[%start] : buffer -> view<9999xf32>
%y = view.load %v[%n] : view<9999xf32> -> f32\n""" + store("%y")))
    yield Case("data aligned to 2^40", 'global.rodata.def @d = align(1099511627776) bytes("00")\n'
               + kernel(), "alignment")
    yield Case("an integer of a million digits",
               kernel(f"%c = index.constant {'9' * MIB} : index"), "length of this")
    yield Case("a float of a million digits",
               kernel(f"%c = scalar.constant 0.{'3' * MIB} : f32\n" + store("%c")),
               "length of this")
    yield Case("a mistyped name of a million letters", kernel(
        f"%{'a' * MIB} = index.constant 1 : index\n" + store(f"%{'a' * MIB}b")), "length of this")
    yield Case("a stray string of 1 MiB", f'global.rodata.def @d = "{"a" * MIB}"', "expected")
    yield Case("16 million brackets", "[" * 16_000_000, "number of tokens")
    yield Case("900,000 brackets", "#a = #x<k=" + "[" * 900_000, "depth of nesting")
    yield Case("300,000 open regions", kernel("scf.if %is {\n" * 300_000), "depth of nesting")
    yield Case("a type of 900,000 axes",
               kernel(f"%v = vector.splat %x0 : vector<{'1x' * 900_000}f32>"), "rank")
    yield Case("50,000 functions that nothing calls",
               lines(50_000, "func.def @f$() { func.call @g() : ()\nfunc.return }") + kernel())
    yield Case("50,000 wrong config keys", kernel(lines(50_000, "%c$ = config.get @key$ : index"))
               + lines(50_000, "config.decl @kee$ : index"), "no input file defines")

    for flag, nest, end in (("--config-file", '{"a":', "}"), ("--variants", '{"config":', "}"),
                            ("--batch", "[", "]")):
        yield Case(f"deep JSON for {flag}", kernel(), "too deeply", f"{flag} deep.json",
                   {"deep.json": nest * 1_000_000 + "1" + end * 1_000_000},
                   "hrxc")
    yield Case("2^40 variants", kernel(), "4096 variants", "--variants v.json",
               {"v.json": json.dumps({"config": {f"c{n}": [0, 1] for n in range(40)}})}, "hrxc")

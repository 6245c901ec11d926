"""Makes a kernel of each claim in a table, and sees which implementation of a template it gets."""
import re
import subprocess
import sys

# The first implementation leaves a store behind. hrxc warns if it is passed over but may apply.
PROBE = """
template.def<@t{number}> priority(1) @yes{number}(%out: view<1xi64>, {parameters})
    where [{claim}] {{
  %mark = scalar.constant 1 : i64
  view.store %mark, %out[0] : i64, view<1xi64>
  template.return
}}
template.def<@t{number}> @no{number}(%out: view<1xi64>, {parameters}) {{ template.return }}
kernel.def @k{number}() {{
  %one = index.constant 1 : index
  %groups = index.constant 10 : index
  %items = index.constant 96 : index
  kernel.launch.config workgroups(%groups, %one, %one) workgroup_size(%items, %one, %one) : index
}} launch(%out: view<1xi64>, %n: index, %m: index, %i: i32, %f: f32, %u: i32, %s: i32, %p: i32)
    where [range(%u, 8, 100), multiple_of(%u, 4), range(%s, -7, 5), range(%p, 2, 4)] {{
  %l = view.load %out[0] : view<1xi64> -> i64
  {code}
  template.apply<@t{number}>(%out, {values}) : (view<1xi64>, {types})
  {braces}
  kernel.return
}}
"""


def probe(number, code, kind, claim):
    lines = []

    def constant(match):
        name, own = f"%constant{len(lines)}", match[2] or "index"
        lines.append(f"{name} = {'scalar' if match[2] else 'index'}.constant {match[1]} : {own}")
        return name

    lines += re.sub(r"#(-?\w+)(?::(\w+))?", constant, code).split(";")
    values = re.findall(r"%\w+", claim)
    return PROBE.format(
        number=number, claim=claim, code="\n".join(lines), values=", ".join(values),
        parameters=", ".join(f"{value}: {kind}" for value in values),
        types=", ".join([kind] * len(values)), braces="}" * (code.count("{") - code.count("}")))


def read_claims(path):
    """Gives the line, code, type, claim and allowed verdicts of each."""
    with open(path, encoding="utf-8") as file:
        rows = [(number, line) for number, line in enumerate(file, 1) if line.startswith(">")]
    for number, row in rows:
        code, kind, claim, verdict = (cell.strip() for cell in row[1:].split("|"))
        yield number, code, kind, claim, "proven" if verdict == "tight" else verdict
        if verdict == "tight":
            value, low, high = re.fullmatch(r"range\((.*), (.*), (.*)\)", claim).groups()
            yield number, code, kind, f"gt({value}, {low})", "open"
            yield number, code, kind, f"lt({value}, {high})", "open"


def run(command, text):
    result = subprocess.run(command, input=text, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result


def main(path):
    claims = list(read_claims(path))
    source = "config.decl @width : index\n" + "".join(
        probe(number, *claim[1:4]) for number, claim in enumerate(claims))
    imported = run(["hrxc", "-", "--config", "width=48", "--emit", "mlir"], source).stdout
    pipelines = [f"--loom-{name}-pipeline" for name in ("link", "config", "specialize")]
    result = run(["hrx-opt", *pipelines], imported)
    kernels = result.stdout.split("loom.kernel ")[1:]
    assert claims and len(kernels) == len(claims)
    status = 0
    for number, ((line, _, _, claim, expected), kernel) in enumerate(zip(claims, kernels)):
        is_open = f"'@no{number}' is chosen, though" in result.stderr
        found = "proven" if "loom.store" in kernel else "open" if is_open else "false"
        if found != expected:
            print(f"{path}:{line}: {claim} is {found}, not {expected}")
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))

"""How the time and memory of hrxc's own stages grow with its input. LLVM's stages are left out."""
import re
import statistics
import subprocess
from pathlib import Path

STAGE = re.compile(r"hrxc: (\w+) +([\d.]+) ms +([\d.]+) MiB")


def kernel(name: str, steps: int) -> str:
    """Each step loads, branches and stores, at an index that the last step gave."""
    body = "".join(f"""
  %i{n + 1} = index.add %i{n}, %one : index
  %x{n} = view.load %view[%i{n}] : view<1000000xf32> -> f32
  %y{n} = scalar.mulf %x{n}, %x{n} : f32
  %small{n} = scalar.cmpf olt, %y{n}, %x{n} : f32
  scf.if %small{n} {{
    view.store %y{n}, %view[%i{n}] : f32, view<1000000xf32>
    scf.yield
  }}""" for n in range(steps))
    return f"""kernel.def @{name}() {{
  %one = index.constant 1 : index
  %size = index.constant 64 : index
  kernel.launch.config workgroups(%one, %one, %one) workgroup_size(%size, %one, %one) : index
}} launch(%data: buffer) {{
  %one = index.constant 1 : index
  %start = index.constant 0 : offset
  %view = buffer.view %data[%start] : buffer -> view<1000000xf32>
  %i0 = kernel.workitem.id<x> : index{body}
  kernel.return
}}
"""


def own_stages(hrxc: str, source: Path) -> tuple[float, float]:
    """Milliseconds and peak MiB up to the end of lowering."""
    command = [hrxc, str(source), "-o", "/dev/null", "-v"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        total = 0.0
        for line in process.stderr or ():
            if stage := STAGE.match(line):
                total += float(stage[2])
                if stage[1] == "lower":
                    process.kill()
                    return total, float(stage[3])
    raise RuntimeError(f"failed: {command}")


def measure(hrxc: str, scratch: Path) -> list[tuple[str, str]]:
    programs = {"ops": [kernel("k", steps) for steps in (300, 3000)],
                "kernels": ["".join(kernel(f"k{n}", 10) for n in range(count))
                            for count in (30, 300)]}
    rows = []
    for what, texts in programs.items():
        paths = [scratch / "small.loom", scratch / "large.loom"]
        for path, text in zip(paths, texts):
            path.write_text(text)
        rounds = [[own_stages(hrxc, path) for path in paths] for _ in range(7)]
        time, memory = (statistics.median(large[i] / small[i] for small, large in rounds)
                        for i in (0, 1))
        rows.append((f"Ten times the {what}: time, and peak memory", f"{time:.1f}, {memory:.1f}"))
    return rows

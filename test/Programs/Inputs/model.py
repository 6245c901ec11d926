"""What kernels.loom's kernels do, and a way to run a program on the simulator."""
import os
import subprocess

import numpy as np


def put(salt, source, target):
    target[:] = source + np.uint32(salt)


def mix(salt, source, target):
    target[:] = target * np.uint32(3) + (source ^ np.uint32(salt))


def run(file, program, arguments, saved, seed=0):
    """An argument is an array, a number or hrx-run's own text. Gives the buffers in `saved`."""
    command = ["hrx-run", file, "--device", "sim", "--program", program]
    for number, (name, value) in enumerate(arguments.items()):
        if isinstance(value, np.ndarray):
            np.save(f"in{number}.npy", value)
            value = f"in{number}.npy"
        command.append(f"{name}={value}")
    for name in saved:
        command += ["--save", f"{name}=out-{name}.npy"]
    subprocess.run(command, check=True, env={**os.environ, "HRX_SIM_SEED": str(seed)})
    return [np.load(f"out-{name}.npy") for name in saved]

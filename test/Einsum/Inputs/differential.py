"""Compares hrx-einsum with NumPy on seeded random cases.

    differential.py FOLDER CHIP [--first N] [--count N]

Case N is the same in every run for that chip. Each kind of kernel must turn up among the cases.
"""
import argparse
import random
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np

from cases import RECIPES, make_case
from reference import bounds

# What the comments of the plans must say, between them.
SHAPES = [r"Map: each work-item computes 1 element\.", r"Map: .* [248] elements",
          r"Map: .* one in every", r"Transposition:", r"Reduction: \d+ lanes of a wave",
          r"Reduction: \d+ work-items", r"a part of [^\n]*\n// Reduction",
          r"a 128x128 tile of rows",
          r"a part of [^\n]*\n// Matrix product", r"grid is too", r"%tmp0 = ", r"%tmp11 = ",
          *(rf"from {name}\W+tiles" for name in ["f16", "bf16", "f32", "f64"])]


def encode(values, type_name):
    if type_name == "bf16":
        return np.asarray(values.astype(np.float32).view(np.uint32) >> 16, np.uint16)
    return values.astype("float" + type_name[1:])


def decode(stored, type_name):
    assert stored.dtype == encode(np.zeros(1), type_name).dtype, f"the type is {stored.dtype}"
    if type_name == "bf16":
        stored = np.asarray(stored.astype(np.uint32) << 16, np.uint32).view(np.float32)
    return stored.astype(np.longdouble)


def random_strides(shape, chance):
    """The axes in any order, with gaps between them."""
    strides, covered = [0] * len(shape), chance.choice([1, 1, 2])
    for axis in chance.sample(range(len(shape)), len(shape)):
        strides[axis] = covered
        covered = covered * shape[axis] + chance.choice([0, 0, 1, 8])
    return strides


def strided(storage, shape, strides):
    return np.lib.stride_tricks.as_strided(storage, shape, [s * storage.itemsize for s in strides])


def span(shape, strides):
    return 1 + sum((extent - 1) * stride for extent, stride in zip(shape, strides))


def save_operand(name, tensor, path, chance):
    """In one of the ways that people hold arrays. Gives the flags that go with it."""
    flags = ["--type", f"{name}=bf16"] if tensor.type == "bf16" else []
    if tensor.unary != "identity":
        flags += ["--unary", f"{name}={tensor.unary}"]
    stored, way = encode(tensor.values, tensor.type), chance.random()
    if way < 0.25 and stored.size > 1:
        strides = random_strides(tensor.shape, chance)
        if way < 0.06 and stored.size < 5000 and np.isfinite(tensor.values).all():
            strides[chance.randrange(len(strides))] = 0
        storage = encode(np.full(span(tensor.shape, strides), np.nan), tensor.type)
        strided(storage, tensor.shape, strides)[...] = stored
        tensor.values = decode(strided(storage, tensor.shape, strides), tensor.type)
        stored = storage
        flags += ["--shape", f"{name}={'x'.join(map(str, tensor.shape))}",
                  "--strides", f"{name}={','.join(map(str, strides))}"]
    elif way < 0.35:
        stored = np.array(stored, stored.dtype.newbyteorder(">"), order="F")
    np.save(path, stored)
    return flags


def describe(case, folder, chance):
    """The arguments that say what to compute, once the operands are saved."""
    paths = [folder / f"in{i}.npy" for i in range(len(case.inputs))]
    arguments = [case.subscripts, *paths, *case.flags]
    for path, tensor in zip(paths, case.inputs):
        arguments += save_operand(path.stem, tensor, path, chance)
    if case.addend:
        path = folder / "addend.npy"
        arguments += ["--addend", path, *save_operand("addend", case.addend, path, chance)]
        if not case.output.endswith(case.addend.labels):
            arguments += ["--addend-labels", case.addend.labels]
    for flag, value in [("--reduce", case.reduction != "sum" and case.reduction),
                        ("--elementwise", ",".join(case.combiners)), ("--compute", case.compute),
                        ("--type", case.output_type and f"out={case.output_type}")]:
        arguments += [flag, value] if value else []
    return arguments


def run(*arguments):
    command = ["hrx-einsum", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0 and not done.stderr, f"{shlex.join(command)}\n{done.stderr}"
    return done.stdout


def check(case, folder, chip, chance):
    """Gives the plan."""
    arguments = describe(case, folder, chance)
    least, greatest = bounds(case)
    strides = least.size > 1 and chance.random() < 0.2 and random_strides(least.shape, chance)
    if strides:
        arguments += ["--strides", f"out={','.join(map(str, strides))}"]
    plan = run(*arguments, "-o", "-")
    arguments += [f"--{name}={value}" for name, value in case.scalars.items()]
    run(*arguments, "-o", folder / "out.npy", "--device", f"sim:{chip}")

    command = shlex.join(["hrx-einsum", *map(str, arguments)])
    result = decode(np.load(folder / "out.npy"), case.result_type())
    if strides:
        assert result.shape == (span(least.shape, strides), ), command
        storage, result = result, strided(result, least.shape, strides).copy()
        strided(storage, least.shape, strides)[...] = 0
        assert not storage.any(), f"{command}\nwrote between the output's elements"
    assert result.shape == least.shape, f"{command}\ngave the shape {result.shape}"
    is_right = np.where(np.isnan(least), np.isnan(result), (least <= result) & (result <= greatest))
    for place in map(tuple, np.argwhere(~is_right)):
        raise AssertionError(f"{command}\n{np.sum(~is_right)} of {result.size} are wrong; {place} "
                             f"is {result[place]}, not in [{least[place]}, {greatest[place]}]")
    return plan


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("chip")
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=len(RECIPES))
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    np.seterr(invalid="ignore")

    unseen, failures = set(SHAPES), 0
    for number in range(options.first, options.first + options.count):
        recipe, chance = RECIPES[number % len(RECIPES)], random.Random(f"{options.chip} {number}")
        try:
            plan = check(make_case(recipe, chance), options.folder, options.chip, chance)
            unseen = {shape for shape in unseen if not re.search(shape, plan)}
        except AssertionError as error:
            failures += 1
            print(f"case {number}, {recipe}: {error}", flush=True)
    print(f"{options.chip}: {options.count - failures} passed, {failures} failed")
    if unseen and options.count >= len(RECIPES):
        sys.exit(f"no plan had any of {sorted(unseen)}")
    sys.exit(failures != 0)


main()

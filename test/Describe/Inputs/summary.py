"""Prints a line for each kernel of a manifest, and one for each of its arguments."""
import json
import sys

with open(sys.argv[1], encoding="utf-8") as file:
    kernels = json.load(file)["kernels"]
for kernel in kernels:
    print(*(kernel[key] for key in ("name", "workgroup_size", "subgroup_size", "kernarg_size")))
    for arg in kernel["args"]:
        for key in ("element_type", "sure_ranges", "may_ranges", "alignments"):
            arg.pop(key, None)
        fixed = [arg.pop(key) for key in ("name", "type", "offset", "size", "access") if key in arg]
        print(*fixed, *(f"{key}={value}" for key, value in sorted(arg.items())))

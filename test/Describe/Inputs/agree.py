"""Compares a code object's manifest with its metadata, and prints each kernel's kernarg size."""
import hashlib
import json
import pathlib
import re
import sys

code, notes, llvm_version = sys.argv[1:]
manifest = json.loads(pathlib.Path(code + ".manifest.json").read_text())
assert manifest["code_sha256"] == hashlib.sha256(pathlib.Path(code).read_bytes()).hexdigest()
assert manifest["llvm_version"] == llvm_version

text = pathlib.Path(notes).read_text()
assert "hidden_" not in text
described = {re.search(r"\.symbol: +(\S+)\.kd", block)[1]: block
             for block in re.split(r"\n  - ", text)[1:] if ".symbol:" in block}
assert described.keys() == {kernel["symbol"] for kernel in manifest["kernels"]}
for kernel in manifest["kernels"]:
    block = described[kernel["symbol"]]
    for key in "offset", "size":
        assert [int(number) for number in re.findall(rf"\.{key}: +(\d+)", block)] == [
            argument[key] for argument in kernel["args"]]
    assert int(re.search(r"\.kernarg_segment_size: +(\d+)", block)[1]) == kernel["kernarg_size"]
    print(kernel["name"], kernel["kernarg_size"])

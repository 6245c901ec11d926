"""lit's configuration. lit itself provides the name `config`."""
import os

import lit.formats

config = globals()["config"]
config.name = "hrx"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".loom", ".mlir", ".ll", ".s", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.join(config.hrx_binary_dir, "test")

config.environment["PATH"] = os.pathsep.join(
    [os.path.join(config.hrx_binary_dir, "bin"), config.llvm_tools_dir, os.environ["PATH"]]
)
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"

# These compile a small kernel for the tests of targets and variants, and print its result.
config.substitutions.append(
    ("%total", "hrxc %root/test/Inputs/total.loom -D BIAS=1 --config scale=2 --config shape.rows=1")
)
config.substitutions.append(("%show", "--kernel total out=zeros:3xi32 --print out"))

# Debian's own interpreter is the one that sees Debian's NumPy.
config.substitutions.append(("%expect", "%python %root/test/Inputs/expect_diagnostics.py"))
config.substitutions.append(("%lit", config.hrx_lit))
config.substitutions.append(("%python", "/usr/bin/python3"))
config.substitutions.append(("%root", config.hrx_source_dir))
config.substitutions.append(("%build", config.hrx_binary_dir))

# `--param target=CHIP` runs the execution tests on another simulated chip, in a folder of its own.
target = globals()["lit_config"].params.get("target")
if target:
    config.test_exec_root = os.path.join(config.test_exec_root, target)
config.hrx_target = target or "gfx1100"

# `--param record=FOLDER` runs tests in that folder, with an hrxc that lists its diagnostics there.
if record := globals()["lit_config"].params.get("record"):
    recording = os.path.join(config.hrx_binary_dir, "test", "Dialect", "recording")
    config.environment["PATH"] = recording + os.pathsep + config.environment["PATH"]
    config.environment["HRX_TEST_EMITTED"] = os.path.join(record, "emitted")
    config.test_exec_root = record

# `--param instrumented=BUILD` takes the compiler's tools from a build with the `address` preset.
# utils/test-instrumented says more.
if instrumented := globals()["lit_config"].params.get("instrumented"):
    config.test_exec_root = os.path.join(instrumented, "runs")
    tools = os.path.join(instrumented, "bin")
    config.environment["PATH"] = tools + os.pathsep + config.environment["PATH"]
    config.substitutions.append(("%instrumented", instrumented))
    # The loader takes the simulator that lies beside it.
    config.environment["LD_LIBRARY_PATH"] = os.path.join(config.hrx_binary_dir, "lib")
else:
    config.excludes.append("Instrumented")

"""Users' projects, built against a prefix that was installed and then moved."""
import os
import shutil
import tempfile
import unittest
from pathlib import Path

from scratch import BUILD, DOUBLE, ROOT, SQUARE, STORE, Scratch, run, touch, write

# 3.5 * i, for i below 1000.
SAXPY_OUTPUT = "y[999] = 3496.5, sum = 1748250.0\n"
HOME = Path(tempfile.mkdtemp())
PREFIX = HOME / "moved prefix"
EXAMPLES = PREFIX / "share/doc/hrx/examples"


def setUpModule():
    unittest.addModuleCleanup(shutil.rmtree, HOME)
    run("cmake", "--install", BUILD, "--prefix", HOME / "first")
    (HOME / "first").rename(PREFIX)
    os.environ["PATH"] = f"{PREFIX}/bin:/usr/bin:/bin"


def build(source, *flags):
    run("cmake", "-S", source, "-B", "the build", f"-DCMAKE_PREFIX_PATH={PREFIX}", *flags)
    run("cmake", "--build", "the build")


class Prefix(Scratch):

    def test_needs_neither_llvm_nor_the_checkout(self):
        programs = [*PREFIX.glob("bin/*"), *PREFIX.glob("lib/*.so")]
        self.assertLessEqual(
            {"hrxc", "hrx-run", "hrx-check", "libhrx-runtime.so", "libhrx-sim.so"},
            {path.name for path in programs})
        for program in programs:
            self.assertNotRegex(run("ldd", program).stdout, f"LLVM|MLIR|not found|{BUILD}")
        for text in [
                *PREFIX.glob("lib/cmake/hrxc/*"), *PREFIX.glob("lib/pkgconfig/*"),
                *PREFIX.glob("share/hrx/*/*")
        ]:
            self.assertNotRegex(text.read_text(), f"{ROOT}|{BUILD}|{HOME}")
        for name in ["share/hrx/manifest.schema.json", "share/doc/hrx/notices/llvm-22-dev.txt"]:
            self.assertTrue((PREFIX / name).read_text())

    def test_exports_nothing_under_amds_prefix(self):
        for library in PREFIX.glob("lib/*.so"):
            names = run("nm", "--dynamic", "--defined-only", "--just-symbols", library).stdout
            self.assertIn("hrxc_", names)
            self.assertRegex(names, r"\A((hrxc|hsa)_\w+\n)+\Z")

    def test_shares_a_prefix_and_a_process_with_amds_runtime(self):
        # A stand-in with the names of AMD's files, package, target and two of its functions.
        write("amd/hrx_runtime.h", "int hrx_graph_create(int); int hrx_device_release(int);")
        write("amd/hrx.c", """int hrx_graph_create(int x) { return x + 1; }
            int hrx_device_release(int x) { return x * 2; }""")
        write("amd/CMakeLists.txt", """cmake_minimum_required(VERSION 3.25)
            project(hrx C)
            add_library(hrx SHARED hrx.c)
            install(TARGETS hrx EXPORT hrx-config INCLUDES DESTINATION include/hrx)
            install(EXPORT hrx-config NAMESPACE hrx:: DESTINATION lib/cmake/hrx)
            install(FILES hrx_runtime.h DESTINATION include/hrx)""")
        build("amd", "-GNinja")
        run("cmake", "--install", "the build", "--prefix", "theirs")
        shutil.rmtree("the build")
        for path in Path("theirs").rglob("*.*"):
            self.assertFalse((PREFIX / path.relative_to("theirs")).exists(), path)
        self.assertFalse((PREFIX / "lib/cmake/hrx").exists())
        shutil.copytree("theirs", PREFIX, dirs_exist_ok=True)
        self.addCleanup(shutil.rmtree, PREFIX / "lib/cmake/hrx")
        self.addCleanup((PREFIX / "lib/libhrx.so").unlink)

        write("theirs.c", """#include <hrx_runtime.h>
            int theirs(void) { return hrx_device_release(hrx_graph_create(20)); }""")
        write("main.cpp", """#include <hrx/hrx.hpp>
            #include <cstdio>
            extern "C" int theirs();
            int main() {
              hrx::Device device = hrx::Device::simulator();
              hrx::Buffer word = device.allocate(4);
              hrx::fill(word, theirs());
              device.createGraph().replay();
              std::printf("%d", hrx::download<int>(word)[0]);
            }""")
        write("CMakeLists.txt", """cmake_minimum_required(VERSION 3.25)
            project(user C CXX)
            find_package(hrx REQUIRED)
            find_package(hrxc REQUIRED)
            add_executable(user main.cpp theirs.c)
            target_link_libraries(user PRIVATE hrx::hrx hrx::runtime)""")
        build(".", "-GNinja")
        self.assertEqual(run("the build/user").stdout, "42")


class Examples(Scratch):

    def test_saxpy_in_c(self):
        shutil.copytree(EXAMPLES / "saxpy", "the source")
        for generator, compiler in [("Ninja", "clang-22"), ("Unix Makefiles", "gcc")]:
            build("the source", "-G", generator, f"-DCMAKE_C_COMPILER={compiler}")
            self.assertEqual(run("the build/saxpy", "--simulator").stdout, SAXPY_OUTPUT)
            shutil.rmtree("the build")

    def test_finite_check_in_cxx(self):
        shutil.copytree(EXAMPLES / "finite-check", "the source")
        build("the source", "-GNinja", "-DCMAKE_CXX_COMPILER=g++")
        printed = run("the build/finite-check", "the build/finite-kernels.hsaco",
                      "--simulator").stdout
        self.assertIn("3 of 17000000 values are not finite", printed)

    def test_makefile_with_pkg_config(self):
        shutil.copytree(EXAMPLES / "saxpy", "source")
        # A shell splits pkg-config's output at any space.
        os.symlink(PREFIX, "prefix")
        options = {
            "cwd": "source",
            "env": {
                "PKG_CONFIG_PATH": os.path.abspath("prefix/lib/pkgconfig")
            }
        }
        run("make", **options)
        self.assertEqual(run("source/saxpy", "--simulator").stdout, SAXPY_OUTPUT)
        run("make", "--question", **options)
        touch("source/saxpy.loom")
        run("make", "--question", status=1, **options)

    def test_tensor_plans(self):
        shutil.copy(ROOT / "test/Einsum/EinsumClient.c", "client.c")
        write(
            "CMakeLists.txt", """cmake_minimum_required(VERSION 3.25)
            project(user C)
            find_package(hrxc REQUIRED)
            add_custom_command(OUTPUT norms.loom VERBATIM COMMAND hrx::hrx-einsum ij->i
              --operand 2x20000xf32 --unary in0=abs --name row_norms -o norms.loom)
            hrx_add_kernels(plans SOURCES ${CMAKE_CURRENT_BINARY_DIR}/norms.loom TARGETS gfx1100)
            add_executable(client client.c)
            target_link_libraries(client PRIVATE plans hrx::einsum)""")
        build(".", "-GNinja")
        self.assertIn("sums: 10000 15000", run("the build/client", "the build/plans.hsaco").stdout)


AWKWARD = '// "a"; \'b\' [ \\" $<1:c> ${d} $(e) `f` #g @CMAKE_VERSION\n'
PROJECT = f"""
cmake_minimum_required(VERSION 3.25)
project(user CXX)
find_package(hrxc 0.1 REQUIRED)
add_subdirectory("sub folder")
hrx_add_kernels(texts SOURCES "store 2.loom" TARGETS gfx1100 gfx1151 ROOTS store
  DEFINES [==[BODY={AWKWARD}%more = scalar.constant 5 : i32]==] CONFIG store.value=${{VALUE}}
  OPTIONS -D TAIL=%more LETS "TEN=min(10, 11)")
add_executable(user main.cpp)
target_link_libraries(user PRIVATE files hrx::runtime)
"""
MAIN = """
#include "files.h"
#include <hrx/hrx.hpp>
#include <cstdio>
int main() {
  hrx::Device device = hrx::Device::simulator();
  hrx::Buffer out = device.allocate(4);
  hrx::Kernel kernel = device.load(files_code, sizeof files_code).kernel(files_store_name);
  hrx::Graph graph = device.createGraph();
  hrx::throwOnError(files_store_record(graph.get(), kernel.get(), out));
  graph.replay();
  std::printf("%d", hrx::download<int>(out)[0]);
}
"""


class AddKernels(Scratch):

    def setUp(self):
        super().setUp()
        write("my project/CMakeLists.txt", PROJECT)
        write("my project/main.cpp", MAIN)
        write(
            "my project/store 2.loom",
            STORE.replace(
                "@BODY@", """@BODY@
            %ten = scalar.constant @TEN@ : i32
            %result = scalar.fmai %value, %ten, @TAIL@ : i32"""))
        write(
            "my project/sub folder/CMakeLists.txt",
            """hrx_add_kernels(files SOURCES store.loom EMBED
            DEFINE_FILES "BODY=the body" CONFIG_FILES "the config.json")""")
        write("my project/sub folder/store.loom", STORE)
        write("my project/sub folder/the body", DOUBLE)
        write("my project/sub folder/the config.json", '{"store.value": 7}')

    def rebuilt(self):
        log = run("cmake", "--build", "the build").stdout
        steps = {"files": "kernels files", "texts": "kernels texts", "main": "Building CXX"}
        return {name for name, step in steps.items() if step in log}

    def stored_by_texts(self):
        run("hrx-run", "the build/texts.hsaco", "--device", "sim", "out=zeros:1xi32", "--save",
            "out=out.bin")
        return int.from_bytes(Path("out.bin").read_bytes(), "little")

    def check(self, generator, compiler):
        run("cmake", "-S", "my project", "-B", "the build", f"-DCMAKE_PREFIX_PATH={PREFIX}", "-G",
            generator, f"-DCMAKE_CXX_COMPILER={compiler}", "-DVALUE=3")
        run("cmake", "--build", "the build", "--target", "user")
        self.assertEqual(run("the build/user").stdout, "14")
        run("cmake", "--build", "the build", "--target", "texts")
        self.assertEqual(self.stored_by_texts(), 35)
        self.assertIn(AWKWARD,
                      run("hrxc", "@the build/CMakeFiles/texts.rsp", "--emit", "loom").stdout)
        self.assertEqual(self.rebuilt(), set())

        run("cmake", "the build", "-DVALUE=4")
        self.assertEqual(self.rebuilt(), {"texts"})
        self.assertEqual(self.stored_by_texts(), 45)
        write("my project/sub folder/the body", SQUARE)
        self.assertEqual(self.rebuilt(), {"files", "main"})
        self.assertEqual(run("the build/user").stdout, "49")
        for path, expected in [("my project/store 2.loom", {"texts"}),
                               ("my project/sub folder/the config.json", {"files", "main"}),
                               ("my project/CMakeLists.txt", set()),
                               (PREFIX / "bin/hrxc", {"texts", "files", "main"})]:
            touch(path)
            self.assertEqual(self.rebuilt(), expected, path)
            self.assertEqual(self.rebuilt(), set(), path)

    def test_ninja(self):
        self.check("Ninja", "clang++-22")

    def test_make(self):
        self.check("Unix Makefiles", "g++")

    def test_add_check(self):
        write(
            "a.loom", """check.case @same {
              %three = check.literal value(3) : i32
              %given = check.literal value(@GIVEN@) : i32
              check.expect.equal actual(%given) expected(%three) : i32
              check.return
            }""")
        write(
            "CMakeLists.txt", """cmake_minimum_required(VERSION 3.25)
            project(user NONE)
            find_package(hrxc REQUIRED)
            enable_testing()
            hrx_add_check(three SOURCES a.loom DEVICE sim DEFINES GIVEN=3)
            hrx_add_check(four SOURCES a.loom DEVICE sim DEFINES GIVEN=4)""")
        build(".")
        self.assertRegex(
            run("ctest", "--test-dir", "the build", status=8).stdout,
            r"(?s)three \.+ +Passed.*four \.+\*+Failed")

    def test_empty_items_of_a_list(self):
        write("a.loom", "check.case @empty {\n check.return\n}")
        write(
            "CMakeLists.txt", """cmake_minimum_required(VERSION 3.25)
            project(user NONE)
            find_package(hrxc REQUIRED)
            hrx_add_kernels(k TARGETS "gfx942;gfx1100;" DEFINES THREADS=64 "" ROOTS ";" VARIANTS ""
              OPTIONS "" --cache-dir "" --sanitize SOURCES ";saxpy.loom;")
            add_custom_target(kernels ALL DEPENDS k)
            enable_testing()
            hrx_add_check(c SOURCES "a.loom;" TARGET "" CASES "empty;" DEFINES "" DEVICE sim)""")
        build(".")
        run("hrxc", "saxpy.loom", "--target=gfx942,gfx1100", "-DTHREADS=64", "--sanitize", "-ok")
        built = run("hrx-run", "the build/k.hsaco", "--info").stdout
        self.assertEqual(built.replace(os.getcwd() + "/", ""), run("hrx-run", "k", "--info").stdout)
        self.assertIn("Passed", run("ctest", "--test-dir", "the build").stdout)

    def test_misuse(self):
        for arguments, message in [("a.loom", "unexpected argument 'a.loom'"),
                                   ("EMBED", "SOURCES names no file"),
                                   ("SOURCES a.loom DEFINES A=1 EMBEDD",
                                    "unexpected argument 'EMBEDD'")]:
            write(
                "CMakeLists.txt", f"""cmake_minimum_required(VERSION 3.25)
                project(user NONE)
                find_package(hrxc REQUIRED)
                hrx_add_kernels(k {arguments})""")
            self.assertIn(message,
                          run("cmake", "-B", "b", f"-DCMAKE_PREFIX_PATH={PREFIX}", status=1).stderr)


unittest.main()

"""Runs compiled kernels on the simulator, through libhrx's C API."""
import ctypes
import multiprocessing
import os
import resource
from ctypes import byref, c_char_p, c_size_t, c_uint32, c_uint64, c_void_p
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Iterator

import numpy as np

from .machine import Region
from .program import Kernel

# For a file of kernels, which takes about one.
CPU_SECONDS = 60
# From hrx.h.
SLICE, INTEGER, BITS = 1, 2, 4


@dataclass(frozen=True)
class Target:
    chip: str
    is_sanitized: bool = False

    def __str__(self) -> str:
        return self.chip + " --sanitize" * self.is_sanitized


class Options(ctypes.Structure):
    _fields_ = [("struct_size", c_size_t), ("hsa_library", c_char_p), ("index", c_uint32),
                ("flags", c_uint32), ("max_in_flight", c_uint64)]


class Slice(ctypes.Structure):
    _fields_ = [("buffer", c_uint64), ("offset", c_uint64), ("size", c_uint64)]


class Argument(ctypes.Structure):
    """A number takes the place of the slice's first field."""

    _fields_ = [("kind", c_uint32), ("slice", Slice)]


class Fault(Exception):
    pass


class Device:
    def __init__(self, library: Path, chip: str, code: Path) -> None:
        os.environ["HRX_SIM_THREADS"] = "1"
        self.api = ctypes.CDLL(str(library))
        self.api.hrx_simulator_library.restype = self.api.hrx_error_get_message.restype = c_char_p
        options = Options(ctypes.sizeof(Options), self.api.hrx_simulator_library())
        self.simulator = ctypes.CDLL(options.hsa_library.decode())
        self.simulator.hrx_sim_last_fault.restype = c_char_p
        self.simulator.hrx_sim_set_chip(chip.encode())
        self.device = self.create("device_open", byref(options))
        self.module = self.create("module_load_file", self.device, bytes(code))

    def call(self, name: str, *arguments: object) -> None:
        function = getattr(self.api, "hrx_" + name)
        function.restype = c_void_p
        if error := function(*arguments):
            detail = self.simulator.hrx_sim_last_fault()
            raise Fault((detail or self.api.hrx_error_get_message(c_void_p(error))).decode())

    def create(self, name: str, *arguments: object) -> c_void_p:
        handle = c_void_p()
        self.call(name, *arguments, byref(handle))
        return handle

    def upload(self, region: Region) -> Slice:
        buffer = self.create("buffer_create", self.device, 0, c_uint64(region.size))
        whole = Slice(buffer.value, 0, region.size)
        self.call("write", whole, region.contents)
        return whole

    def download(self, whole: Slice) -> bytes:
        data = ctypes.create_string_buffer(whole.size)
        self.call("read", data, whole)
        return data.raw

    def run(self, kernel: Kernel, is_sanitized: bool) -> list[bytes]:
        slices = {region: self.upload(region) for region in kernel.regions if region.contents}
        arguments = (Argument * len(kernel.arguments))()
        for position, (value, given) in enumerate(zip(kernel.body.arguments, kernel.arguments)):
            if isinstance(given, Region):
                arguments[position] = Argument(SLICE, slices[given])
            elif value.element.is_float:
                bits = int(value.element.to_bits(np.array([given]))[0])
                arguments[position] = Argument(BITS, Slice(bits))
            else:
                arguments[position] = Argument(INTEGER, Slice(given))
        entry = self.create("kernel_find", self.module, kernel.name.encode(), None, c_size_t(0))
        self.call("dispatch", entry, arguments, c_size_t(len(arguments)), None, c_size_t(0))
        if is_sanitized:
            self.call("module_check", self.module)
        outputs = [self.download(slices[region]) for region in kernel.outputs]
        for whole in slices.values():
            self.api.hrx_buffer_release(c_void_p(whole.buffer))
        return outputs


def limit_time() -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))


def _serve(library: Path, target: Target, code: Path, kernels: list[Kernel],
           pipe: Connection) -> None:
    limit_time()
    try:
        device = Device(library, target.chip, code)
        for kernel in kernels:
            pipe.send(device.run(kernel, target.is_sanitized))
    except Fault as fault:
        pipe.send(str(fault))


def execute(library: Path, target: Target, code: Path,
            kernels: list[Kernel]) -> Iterator[list[bytes] | str]:
    """Gives each kernel's outputs, or what went wrong.

    Wrong code may fault or never end, and either is final for a device. So the kernels run in a
    child process, and those after such a one in another.
    """
    context = multiprocessing.get_context("fork")
    while kernels:
        ours, theirs = context.Pipe(duplex=False)
        child = context.Process(target=_serve, args=(library, target, code, kernels, theirs))
        child.start()
        theirs.close()
        outcome: list[bytes] | str = []
        while kernels and not isinstance(outcome, str):
            try:
                outcome = ours.recv()
            except EOFError:
                outcome = "the kernel does not end, or the simulator crashed"
            kernels = kernels[1:]
            yield outcome
        child.kill()
        child.join()

"""Writes copies of a code object with faults on which LLVM's readers end the process."""
import pathlib
import struct
import sys

good = pathlib.Path(sys.argv[1]).read_bytes()
(table,), (count,) = struct.unpack_from("<Q", good, 40), struct.unpack_from("<H", good, 60)
SYMTAB, EXECUTABLE = 2, 4


def write(name, position, data):
    pathlib.Path(name).write_bytes(good[:position] + data + good[position + len(data):])


for header in range(table, table + 64 * count, 64):
    kind, flags, _, offset, size = struct.unpack_from("<IQQQQ", good, header + 4)
    if kind == SYMTAB:
        write("symbols.hsaco", header + 56, struct.pack("<Q", 8))
    if flags & EXECUTABLE:
        # `s_mov_b32 s0, LITERAL` with no room for the literal.
        write("literal.hsaco", offset + size - 4, struct.pack("<I", 0xBE8000FF))

# The metadata becomes a map whose two keys are empty lists.
write("metadata.hsaco", good.index(b"AMDGPU\0\0") + 8, b"\x82\x90\x01\x90\x02")

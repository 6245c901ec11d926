"""Writes a text file again as other editors would save it."""
import pathlib
import sys

text = pathlib.Path(sys.argv[1]).read_text(encoding="utf-8")
windows = "// Größe\r\n" + text.replace("  ", "\t").replace("\n", "\r\n").rstrip()
pathlib.Path("wïndows file.loom").write_bytes(windows.encode("utf-8-sig"))
pathlib.Path("wide.loom").write_bytes(text.encode("utf-16"))

"""The bytes of a file, an archive or standard input."""

import bz2
import gzip
import io
import lzma
import sys
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from itemix.errors import InputError
from itemix.io.limits import check_byte_count

STANDARD_INPUT = "-"
DECOMPRESSORS: dict[str, Callable[[Path], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
BLOCK_BYTES = 2**20  # read(n) allocates n bytes, whatever the stream holds
MAX_COMPRESSION_RATIO = 250  # tables compress 3 to 50 times, and a run of one character 1,000 times
MAX_UNCHECKED_BYTES = 16 * 2**20  # parsed in a second or two, so the ratio does not matter


def read_content(path: Path) -> tuple[bytes, str]:
    """Return the decompressed bytes of `path`, and the lower-case suffix that gives their format."""
    if str(path) == STANDARD_INPUT:
        return _read_stream(sys.stdin.buffer), ""
    suffix = path.suffix.lower()
    file_size = path.stat().st_size
    check_byte_count(file_size)
    if suffix in DECOMPRESSORS:
        with DECOMPRESSORS[suffix](path) as stream:
            return _read_stream(stream, file_size), Path(path.stem).suffix.lower()
    if suffix == ".zip":
        with zipfile.ZipFile(path) as archive, archive.open(_get_only_member(archive)) as stream:
            return _read_stream(stream, file_size), Path(stream.name).suffix.lower()
    return path.read_bytes(), suffix


def _get_only_member(archive: zipfile.ZipFile) -> str:
    """Return the name of the one file in `archive`, ignoring hidden files."""
    names = [member.filename for member in archive.filelist if not member.is_dir()]
    visible_names = [name for name in names if not Path(name).name.startswith(".")]
    if len(visible_names) != 1:
        raise InputError(f"{archive.filename} holds {len(visible_names)} files. Extract the table from it.")
    return visible_names[0]


def _read_stream(stream: IO[bytes], compressed_size: float = float("inf")) -> bytes:
    """Return all of `stream`, within the limits on its size and its ratio to `compressed_size`."""
    buffer = io.BytesIO()
    while block := stream.read(BLOCK_BYTES):
        buffer.write(block)
        check_byte_count(buffer.tell())
        if buffer.tell() > max(MAX_UNCHECKED_BYTES, MAX_COMPRESSION_RATIO * compressed_size):
            raise InputError(
                f"The file's compression ratio exceeds the limit of {MAX_COMPRESSION_RATIO}."
                " If it is a table, decompress it first."
            )
    return buffer.getvalue()

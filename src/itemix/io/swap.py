"""Renames a set of staged files to their destinations, or removes them.

It runs as a separate process, so that killing the command cannot stop it between two files.
"""

import sys
from contextlib import suppress
from pathlib import Path


def swap_files(staged_paths: list[str], destinations: list[str]) -> None:
    """Rename `staged_paths` to `destinations`, unless standard input is empty: then the parent has died."""
    try:
        if sys.stdin.read():
            for staged_path, destination in zip(staged_paths, destinations, strict=True):
                Path(staged_path).replace(destination)
    except OSError as error:
        sys.exit(error.strerror)
    finally:
        for staged_path in staged_paths:
            with suppress(OSError):
                Path(staged_path).unlink()


if __name__ == "__main__":
    swap_files(sys.argv[1::2], sys.argv[2::2])

"""Size limits of an input table."""

from itemix.errors import InputError

MAX_ROWS = 10_000_000  # what 8 GB of memory can analyse
MAX_BYTES = 4 * 2**30  # about ten million rows of fifty columns


def check_row_count(row_count: int) -> None:
    """Raise InputError if `row_count` exceeds MAX_ROWS."""
    if row_count > MAX_ROWS:
        raise InputError(f"The table has more rows than the limit of {MAX_ROWS:,}.")


def check_byte_count(byte_count: int) -> None:
    """Raise InputError if `byte_count` exceeds MAX_BYTES."""
    if byte_count > MAX_BYTES:
        raise InputError(f"The file is larger than the limit of {MAX_BYTES // 2**30} GB.")

import pytest

from itemix.io.headers import ColumnRequest
from itemix.io.raw_table import RawTable
from itemix.io.reader import read_table


@pytest.fixture(scope="session")
def read_file():
    def read_columns(path, *names, decimal=None, missing_codes=None, **options):
        frame = read_table(path, ColumnRequest(names), **options)
        return RawTable.from_frame(frame, decimal, missing_codes=missing_codes, verbatim=["id"])

    return read_columns


@pytest.fixture(scope="session")
def read_csv(tmp_path_factory, read_file):
    path = tmp_path_factory.mktemp("text") / "table.csv"

    def read_content(content, names="ab", **options):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_file(path, *names, **options)

    return read_content

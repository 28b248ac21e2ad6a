import gzip
import io
from random import Random

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from crawler.importers.streams import open_buffered

CONTENT = Random(0).randbytes(1009) * 10_000  # more than the seek history
COMPRESSED = {"gzip": gzip.compress(CONTENT, 1), "zstd": zstandard.compress(CONTENT)}


@pytest.mark.parametrize("compression", COMPRESSED)
@given(st.lists(st.tuples(st.integers(0, 110), st.integers(1, 200_000)), max_size=5))
def test_read_after_any_seek_matches_content(compression, steps):
    stream = open_buffered(io.BytesIO(COMPRESSED[compression]))
    for index, size in steps:
        stream.seek(start := len(CONTENT) - 91_000 * index)
        assert stream.read(size) == CONTENT[start : start + size]

"""The baseline: one process that reads a WARC file and parses each page with lxml."""

import sys
from pathlib import Path

from fastwarc.warc import ArchiveIterator, WarcRecordType
from lxml import etree

if __name__ == "__main__":
    with Path(sys.argv[1]).open("rb") as stream:
        for record in ArchiveIterator(stream, record_types=WarcRecordType.response):
            etree.HTML(record.reader.read())

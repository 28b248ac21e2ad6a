"""A site's report as one offline file, and the views that the review page shares with it."""

from crawler.report.index import IndexEntry, build_index_entry, write_index
from crawler.report.writer import write_report

__all__ = ["IndexEntry", "build_index_entry", "write_index", "write_report"]

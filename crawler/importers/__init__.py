"""Read pages from disk: archives, caches, mirrors and directories of saved pages."""

from crawler.importers.reader import read_captures

__all__ = ["read_captures"]

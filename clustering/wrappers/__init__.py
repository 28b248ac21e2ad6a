"""Induce, validate, repair and apply the wrapper of each good cluster."""

from clustering.wrappers.candidates import Candidate, Candidates
from clustering.wrappers.model import Field, RecordGroup, Test, Wrapper

# Raise it with any change to what is induced: stores then induce their wrappers again.
WRAPPERS_VERSION = 11

__all__ = ["WRAPPERS_VERSION", "Candidate", "Candidates", "Field", "RecordGroup", "Test", "Wrapper"]

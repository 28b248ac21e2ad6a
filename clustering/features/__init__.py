"""Structural features: from a page to a compact record, and from a site's records to matrices.

A record is a byte string that is identical in every process, so it can be stored.
"""

from clustering.dom.parser import Element
from clustering.features.paths import extract_paths
from clustering.settings import Basis

__all__ = ["FEATURES_VERSION", "extract_features", "split_record"]

# Increment on any change to a record's bytes: stores then rebuild their records from the bodies.
FEATURES_VERSION = 5
_LENGTH_PREFIX_BYTES = 4


def extract_features(root: Element, basis: Basis | None) -> bytes:
    """Return the record of the repaired tree `root`: its paths, then the features of `basis`.

    A basis only determines the hierarchy. Cluster selection always uses the rooted paths.
    """
    paths = extract_paths(root)
    record = len(paths).to_bytes(_LENGTH_PREFIX_BYTES, "little") + paths
    if basis is None:
        return record
    from clustering.features.basis import extract_basis

    return record + extract_basis(root, basis)


def split_record(record: bytes) -> tuple[bytes, bytes]:
    """Return the rooted paths of `record` and its basis features, which may be empty."""
    end = _LENGTH_PREFIX_BYTES + int.from_bytes(record[:_LENGTH_PREFIX_BYTES], "little")
    return record[_LENGTH_PREFIX_BYTES:end], record[end:]

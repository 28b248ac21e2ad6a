"""Read, redact and write `candidates.json`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from clustering.errors import PagekinError
from clustering.redaction import Redactor
from clustering.wrappers import Candidate, Candidates
from crawler.system.files import open_atomic


def read_candidates(path: Path) -> Candidates:
    try:
        return Candidates.from_json(path.read_bytes())
    except PagekinError as error:
        raise PagekinError(f"{path}: {error}") from None


def write_candidates(candidates: Candidates, path: Path) -> None:
    with open_atomic(path) as stream:
        stream.write(candidates.to_json().decode())


def redact_candidates(candidates: Candidates, redactor: Redactor) -> Candidates:
    """Return `candidates` without secrets."""
    return replace(
        candidates,
        candidates=tuple(redact_candidate(c, redactor) for c in candidates.candidates),
        other_clusters=tuple(redact_candidate(c, redactor) for c in candidates.other_clusters),
    )


def redact_candidate(candidate: Candidate, redactor: Redactor) -> Candidate:
    """Return `candidate` without secrets. A test with one is dropped, as no page would pass it."""
    tests = tuple(test for test in candidate.tests if not redactor.contains_secret(test.xpath))
    return redactor.redact_data(replace(candidate, tests=tests))


def narrow_candidates(candidates: Candidates, selected: Sequence[Candidate]) -> Candidates:
    """Return `candidates` with data only for `selected`.

    The others keep their tests, so that their pages are not taken for the selected ones.
    """
    selected_by_id = {candidate.cluster: candidate for candidate in selected}
    narrowed = (
        selected_by_id.get(c.cluster)
        or replace(c, fields=(), records=(), next_page=None, item=None)
        for c in candidates.candidates
    )
    return replace(candidates, candidates=tuple(narrowed))

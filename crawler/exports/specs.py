"""The parts of a candidate that exported programs need, as plain data without default values."""

from typing import Any

from clustering.wrappers import Candidate, Field, RecordGroup
from clustering.wrappers.model import to_spec


def build_source_spec(field: Field) -> dict[str, Any]:
    """Return the selector of `field` and the options that transform its matches."""
    names = ("json_path", "prefix", "suffix", "pattern")
    options = {name: value for name in names if (value := getattr(field, name))}
    return {"xpath": field.xpath} | ({} if field.type == "text" else {"type": field.type}) | options


def build_field_spec(field: Field) -> dict[str, Any]:
    options = {"many": field.many, "fallbacks": list(map(build_field_spec, field.fallbacks))}
    return build_source_spec(field) | {name: value for name, value in options.items() if value}


def build_row_spec(group: RecordGroup) -> dict[str, Any]:
    """Return the selector of the rows of `group`."""
    options = {"json_path": group.json_path, "expand_spans": group.expand_spans}
    return {"xpath": group.xpath} | {name: value for name, value in options.items() if value}


def build_recognition_spec(candidate: Candidate) -> dict[str, Any]:
    """Return what `recognize_page` needs to recognize the pages of `candidate`."""
    tests = [{"xpath": test.xpath, "present": test.present} for test in candidate.tests]
    names = ("cluster", "name", "tolerance", "max_foreign", "classes", "novelty")
    return {name: to_spec(getattr(candidate, name)) for name in names} | {"tests": tests}

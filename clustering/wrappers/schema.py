"""The JSON Schema of `candidates.json`. Run this module to print it."""

import json
from typing import Any

import msgspec

from clustering.wrappers.candidates import Candidates


def build_json_schema() -> dict[str, Any]:
    """Return the JSON Schema of `Candidates`."""
    schema = msgspec.json.schema(Candidates)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema"} | schema


if __name__ == "__main__":
    print(json.dumps(build_json_schema(), indent=2))

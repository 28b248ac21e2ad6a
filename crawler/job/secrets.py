"""Collect the secrets that a site's shared files must not contain."""

from collections.abc import Iterable

from clustering.redaction import Redactor, find_url_secrets
from clustering.runtime.secret_names import is_possible_secret_name, is_random_token
from crawler.job.result import SiteResult
from crawler.store.reading import read_secrets


def build_redactor(result: SiteResult, field_values: Iterable[tuple[str, object]] = ()) -> Redactor:
    """Return a redactor for echoed credentials, keys in URLs, and fields that hold tokens.

    `field_values` are the field names and values that a file shows besides the fields' examples.
    """
    secrets = {*read_secrets(result.store, result.site.id)}
    secrets |= find_url_secrets(row.url for row in result.rows if "=" in row.url)
    pairs = list(field_values)
    for wrapper in result.analysis.wrappers.values():
        columns = [column for group in wrapper.records for column in group.columns]
        for field in (*wrapper.fields, *columns):
            pairs.append((field.name, list(field.examples)))
    for name, value in pairs:
        if is_possible_secret_name(name):
            texts = (
                str(v).removesuffix("…") for v in (value if isinstance(value, list) else [value])
            )
            secrets |= {v for v in texts if is_random_token(v) and not {" ", ":"} & set(v)}
    return Redactor(secrets)

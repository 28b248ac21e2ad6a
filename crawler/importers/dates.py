"""Parse the capture dates of archives."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

# WARC 1.1 allows a year or a month alone. ARC and some WARC writers use up to 14 digits.
_PARTIAL_DATE = re.compile(r"(\d{4})(?:-?(\d\d)(?:(\d\d)(\d\d)?(\d\d)?(\d\d)?\d*)?)?Z?")
_LEAP_SECOND = re.compile(r"(?<=:59:)60")


def parse_capture_date(text: str | None, default: datetime) -> datetime:
    """Return the ISO 8601 or RFC 5322 date `text` in UTC, or `default` if it is invalid.

    A date with no zone is in UTC. A partial date is the start of its period.

    >>> str(parse_capture_date("2016-03", datetime.max))
    '2016-03-01 00:00:00+00:00'
    """
    text = _LEAP_SECOND.sub("59", (text or "").strip().upper())
    for parse in (_parse_partial_date, datetime.fromisoformat, parsedate_to_datetime):
        with suppress(ValueError, OverflowError):
            date = parse(text)
            return date.replace(tzinfo=date.tzinfo or UTC).astimezone(UTC)
    return default


def _parse_partial_date(text: str) -> datetime:
    if (match := _PARTIAL_DATE.fullmatch(text)) is None:
        raise ValueError(f"{text!r} is not a partial or compact date")
    year, month, day, hour, minute, second = (int(part or 0) for part in match.groups())
    return datetime(year, month or 1, day or 1, hour, minute, second)

"""Find the request of a WARC response, which can be before it, after it or in another file."""

import re
from collections.abc import Iterator

from fastwarc.warc import WarcRecord

from crawler.importers.warc_records import get_record_type, get_target_uri
from crawler.ingest.responses import RawRequest, parse_http_request

_MAX_REQUEST_HEAD_BYTES = 2**16
_CREDENTIAL_HEADER = re.compile(r"cookie|auth|token|key|secret|session|[cx]srf")
_PLAIN_REQUEST = RawRequest()


class RequestIndex:
    """The requests that affect an import: not a GET, made by a script, or with credentials."""

    def __init__(self) -> None:
        self._requests: dict[tuple[str, str], RawRequest] = {}
        self._last_request = _PLAIN_REQUEST

    def add_record(self, record: WarcRecord) -> None:
        if get_record_type(record) != "request":
            return
        head = record.reader.read(min(_MAX_REQUEST_HEAD_BYTES, record.content_length))
        request = parse_http_request(head)
        credentials = {
            name: value
            for name, value in request.headers.items()
            if _CREDENTIAL_HEADER.search(name)
        }
        if request.method != "GET" or request.is_xhr or credentials:
            reduced = RawRequest(request.method, credentials, "xhr" if request.is_xhr else "")
            if reduced != self._last_request:  # a crawl repeats one cookie, which is kept once
                self._last_request = reduced
            self._requests.update(dict.fromkeys(_iter_exchange_keys(record), self._last_request))

    def find_request(self, response: WarcRecord) -> RawRequest:
        keys = _iter_exchange_keys(response) if self._requests else ()
        return next(filter(None, map(self._requests.get, keys)), _PLAIN_REQUEST)


def _iter_exchange_keys(record: WarcRecord) -> Iterator[tuple[str, str]]:
    """A request and its response share one of these keys, as either may refer to the other."""
    url = get_target_uri(record)
    record_ids = (record.record_id, *record.headers.get_multiple("WARC-Concurrent-To"))
    return ((url, record_id) for record_id in record_ids if record_id)

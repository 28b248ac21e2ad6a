"""Read WARC files: response and resource records, and revisits of either."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from http import HTTPStatus
from typing import BinaryIO

from fastwarc.warc import WarcRecord

from crawler.importers.dates import parse_capture_date
from crawler.importers.files import DAMAGED, InputFile
from crawler.importers.warc_records import get_record_type, get_target_uri, map_records
from crawler.importers.warc_requests import RequestIndex
from crawler.ingest.decoding import READ_LIMIT, TOO_LARGE, TRUNCATED
from crawler.ingest.responses import RawRequest, RawResponse, is_web_url, parse_http_response
from crawler.items import Capture, SkippedUrl

# Holds a response's headers, and most pages completely. No more of a video is kept in memory.
_HEAD_BYTES = 2**17
_PAYLOAD_RECORD_TYPES = ("response", "resource")
_NO_ORIGINAL = "revisit of a record that is in no file of this import"


@dataclass(frozen=True, slots=True, eq=False)
class _Revisit:
    response: RawResponse
    is_not_modified: bool  # its status was 304, so the original's status applies


@dataclass(frozen=True, slots=True)
class _Original:
    keys: list[str]
    payload: Capture | SkippedUrl  # regardless of the status
    rejection: SkippedUrl | None  # with the status considered


class WarcReader:
    """Reads the WARC files of one import in up to three passes, so that no body stays in memory.

    `index_requests` must see every file before `read_responses` does. A revisit record has no
    body and refers to an original in any of the files, which `resolve_revisits` then finds.
    """

    def __init__(self) -> None:
        self._requests = RequestIndex()
        self._pending_revisits: dict[_Revisit, None] = {}  # an ordered set
        self._revisits_by_key: dict[str, list[_Revisit]] = defaultdict(list)

    @property
    def has_pending_revisits(self) -> bool:
        return bool(self._pending_revisits)

    def index_requests(self, file: InputFile, stream: BinaryIO) -> None:
        for _ in map_records(file, stream, self._requests.add_record):
            pass  # `read_responses` reports the damaged records

    def read_responses(self, file: InputFile, stream: BinaryIO) -> Iterator[Capture | SkippedUrl]:
        return map_records(file, stream, lambda record: self._read_record(record, file))

    def resolve_revisits(self, file: InputFile, stream: BinaryIO) -> Iterator[Capture | SkippedUrl]:
        for original in map_records(file, stream, lambda record: self._read_original(record, file)):
            if isinstance(original, SkippedUrl):
                continue  # `read_responses` has reported it
            for key in original.keys:
                for revisit in self._revisits_by_key.pop(key, ()):
                    if revisit in self._pending_revisits:
                        del self._pending_revisits[revisit]
                        yield _resolve_revisit(revisit, original)
            if not self._pending_revisits:
                return

    def iter_unresolved(self) -> Iterator[SkippedUrl]:
        return (SkippedUrl(item.response.url, _NO_ORIGINAL) for item in self._pending_revisits)

    def _read_record(self, record: WarcRecord, file: InputFile) -> Capture | SkippedUrl | None:
        record_type = get_record_type(record)
        if record_type == "revisit":
            return self._add_revisit(record, file)
        if record_type not in _PAYLOAD_RECORD_TYPES:
            return None
        head = self._read_head(record, file)
        if not isinstance(head, tuple):
            return head
        response, body_start = head
        return response.check_headers() or _read_payload(record, response, body_start)

    def _add_revisit(self, record: WarcRecord, file: InputFile) -> SkippedUrl | None:
        if not is_web_url(get_target_uri(record)):
            return None
        default = (HTTPStatus.NOT_MODIFIED, {"content-type": ""}, b"")
        status, headers, _ = parse_http_response(_read_block_start(record)) or default
        is_not_modified = status == HTTPStatus.NOT_MODIFIED
        status = HTTPStatus.OK if is_not_modified else status
        response = self._build_response(record, file, status, headers)
        if skipped := response.check_headers():
            return skipped
        revisit = _Revisit(replace(response, headers={}), is_not_modified)
        self._pending_revisits[revisit] = None
        for key in _list_original_keys(record):
            self._revisits_by_key[key].append(revisit)
        return None

    def _read_original(self, record: WarcRecord, file: InputFile) -> _Original | None:
        if get_record_type(record) not in _PAYLOAD_RECORD_TYPES:
            return None
        get_header = record.headers.get
        keys = [
            (get_header("WARC-Payload-Digest") or "").lower(),
            get_header("WARC-Record-ID") or "",
            f"{get_target_uri(record)} {get_header('WARC-Date')}",
        ]
        if not any(key in self._revisits_by_key for key in keys):
            return None
        head = self._read_head(record, file)
        if not isinstance(head, tuple):
            return None
        response, body_start = head
        neutral = replace(response, status=HTTPStatus.OK, request=RawRequest())
        payload = neutral.check_headers() or _read_payload(record, neutral, body_start)
        return _Original(keys, payload, response.check_headers())

    def _read_head(
        self, record: WarcRecord, file: InputFile
    ) -> tuple[RawResponse, bytes] | SkippedUrl | None:
        """Return the response in `record` and the start of its body; None if it is not HTTP."""
        url = get_target_uri(record)
        if not is_web_url(url):
            return None if url else file.skip(DAMAGED)
        block = _read_block_start(record)
        if get_record_type(record) == "resource":
            headers = {"content-type": record.headers.get("Content-Type") or ""}
            return self._build_response(record, file, HTTPStatus.OK, headers), block
        if (message := parse_http_response(block)) is None:
            return SkippedUrl(url, DAMAGED)
        status, headers, body_start = message
        return self._build_response(record, file, status, headers), body_start

    def _build_response(
        self, record: WarcRecord, file: InputFile, status: int, headers: dict[str, str]
    ) -> RawResponse:
        return RawResponse(
            get_target_uri(record),
            status,
            headers,
            parse_capture_date(record.headers.get("WARC-Date"), file.modified_at),
            record.record_id or "",
            self._requests.find_request(record),
        )


def _list_original_keys(revisit: WarcRecord) -> list[str]:
    """Return each way in which `revisit` refers to its original. Crawlers differ in this."""
    get_header = revisit.headers.get
    url = get_target_uri(revisit, "WARC-Refers-To-Target-URI") or get_target_uri(revisit)
    keys = [get_header("WARC-Refers-To"), f"{url} {get_header('WARC-Refers-To-Date')}"]
    # After a 304 response, some crawlers record the digest of its empty body.
    if "not-modified" not in f"{get_header('WARC-Profile')}":
        keys.append((get_header("WARC-Payload-Digest") or "").lower())
    return list(filter(None, keys))


def _resolve_revisit(revisit: _Revisit, original: _Original) -> Capture | SkippedUrl:
    result = (original.rejection if revisit.is_not_modified else None) or original.payload
    if isinstance(result, SkippedUrl):
        return SkippedUrl(revisit.response.url, result.reason)
    headers = {"content-type": result.page.content_type}
    return replace(revisit.response, headers=headers).build_capture(result.page.body)


def _read_payload(record: WarcRecord, response: RawResponse, start: bytes) -> Capture | SkippedUrl:
    remaining = max(record.content_length - _HEAD_BYTES, 0)
    if len(start) + remaining >= READ_LIMIT:
        return SkippedUrl(response.url, TOO_LARGE)
    if "WARC-Truncated" in record.headers or "WARC-Segment-Number" in record.headers:
        return SkippedUrl(response.url, TRUNCATED)
    return response.build_capture(start + record.reader.read(remaining) if remaining else start)


def _read_block_start(record: WarcRecord) -> bytes:
    return record.reader.read(min(_HEAD_BYTES, record.content_length))

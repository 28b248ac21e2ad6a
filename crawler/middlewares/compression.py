"""Decode the content codings of a response."""

from http import HTTPStatus

from scrapy import Request, Spider
from scrapy.downloadermiddlewares.httpcompression import HttpCompressionMiddleware
from scrapy.exceptions import DecompressionError
from scrapy.http import Response
from scrapy.responsetypes import responsetypes

from clustering.errors import PageError
from crawler.ingest.decoding import TOO_LARGE, decode_body


class StrictCompressionMiddleware(HttpCompressionMiddleware):
    """Rejects a truncated stream, which Scrapy's middleware would return as a partial page.

    It also accepts a plain body whose Content-Encoding header is wrong.
    """

    async def process_response(
        self, request: Request, response: Response, spider: Spider | None = None
    ) -> Request | Response:
        codings = response.headers.getlist(b"Content-Encoding")
        if not codings or not response.body:
            return response
        try:
            if "download_stopped" in response.flags:
                return await super().process_response(request, response)
            body = decode_body(
                response.body, {"content-encoding": b",".join(codings).decode("latin-1")}
            )
        except PageError as error:
            if response.status >= HTTPStatus.MULTIPLE_CHOICES:
                return response  # its status and headers are all that is used
            if str(error) == TOO_LARGE and request.meta.get("may_be_sitemap"):
                return await super().process_response(request, response)
            raise DecompressionError(str(error)) from None
        if len(body) > request.meta.get("download_maxsize", len(body)):
            raise DecompressionError("larger than DOWNLOAD_MAXSIZE")
        headers = response.headers.copy()
        del headers[b"Content-Encoding"]
        response_class = responsetypes.from_args(headers=headers, url=response.url, body=body)
        return response.replace(cls=response_class, headers=headers, body=body)

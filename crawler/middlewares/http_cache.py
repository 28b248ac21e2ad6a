"""The default storage of Scrapy's HttpCacheMiddleware."""

from scrapy import Request, Spider
from scrapy.extensions.httpcache import FilesystemCacheStorage
from scrapy.http import Response


class AnonymousCacheStorage(FilesystemCacheStorage):
    """Writes no request headers, which contain credentials and are never read back."""

    def store_response(self, spider: Spider, request: Request, response: Response) -> None:
        super().store_response(spider, request.replace(headers=None), response)

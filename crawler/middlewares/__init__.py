"""Downloader middlewares: the policies that apply to every request and every redirect hop.

Exported spiders embed `addresses`, `errors`, `robots` and `throttle`, so these import only Scrapy,
its dependencies and `clustering.runtime`.
"""

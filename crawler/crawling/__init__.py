"""A crawl's policies and state. Nothing here imports Scrapy or makes a request."""

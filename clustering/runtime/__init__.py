"""Code that exported spiders embed. It imports only what Scrapy installs."""

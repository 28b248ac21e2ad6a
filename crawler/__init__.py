"""The Scrapy project of pagekin, and everything else that touches the outside."""

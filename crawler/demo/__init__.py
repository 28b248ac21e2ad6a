"""Windowsill Seeds: a made-up shop with a journal and a forum, for the demo and the tests."""

from crawler.demo.pages import DemoPage, demo_pages
from crawler.demo.server import serve_demo

__all__ = ["DemoPage", "demo_pages", "serve_demo"]

"""Run a spider to completion in this process, any number of times."""

import asyncio
import logging
import signal
import threading
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar, cast

from scrapy import Spider
from scrapy.addons import AddonManager
from scrapy.crawler import Crawler
from scrapy.settings import SETTINGS_PRIORITIES, Settings
from scrapy.utils.log import configure_logging
from scrapy.utils.reactor import is_reactor_installed

from clustering.errors import PagekinError

SpiderT = TypeVar("SpiderT", bound=Spider)

_ASYNCIO_REACTOR = "twisted.internet.asyncioreactor.AsyncioSelectorReactor"
_reactor_lock = threading.Lock()  # a process has one reactor, on one event loop


def run_spider(spider_class: type[SpiderT], settings: Settings, **arguments: Any) -> SpiderT:
    """Return the spider after it has closed. SIGINT closes it, then raises KeyboardInterrupt."""
    AddonManager.load_pre_crawler_settings(settings)
    _configure_logging(settings)
    if is_reactor_installed():  # by an earlier crawl
        settings.set("TWISTED_REACTOR_ENABLED", True, "cmdline")
    crawler, interrupted = Crawler(spider_class, settings), asyncio.Event()
    crawl = _run_crawler(crawler, arguments, interrupted)
    if settings.getbool("TWISTED_REACTOR_ENABLED"):
        _run_with_reactor(crawl, settings)
    else:
        asyncio.run(crawl)
    if interrupted.is_set():
        raise KeyboardInterrupt
    return cast(SpiderT, crawler.spider)


def _configure_logging(settings: Settings) -> None:
    """Install Scrapy's log if the user gave a logging setting; else show only its errors."""
    priorities = (settings.getpriority(name) for name in settings if name.startswith("LOG_"))
    if SETTINGS_PRIORITIES["cmdline"] in priorities:
        configure_logging(settings)
    else:
        logging.getLogger("scrapy").setLevel(logging.ERROR)


async def _run_crawler(
    crawler: Crawler, arguments: dict[str, Any], interrupted: asyncio.Event
) -> None:
    async def stop_on_interrupt() -> None:
        await interrupted.wait()
        await crawler.stop_async(mode="fast")

    loop = asyncio.get_running_loop()
    with _intercept_interrupt(lambda: loop.call_soon_threadsafe(interrupted.set)):
        stopper = asyncio.create_task(stop_on_interrupt())
        try:
            await crawler.crawl_async(**arguments)
        finally:
            stopper.cancel()


@contextmanager
def _intercept_interrupt(callback: Callable[[], object]) -> Iterator[None]:
    """Call `callback` on the first SIGINT: Twisted would swallow a KeyboardInterrupt."""
    previous_handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(previous_handler):
        yield
        return

    def handle_interrupt(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        callback()

    signal.signal(signal.SIGINT, handle_interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous_handler)


def _run_with_reactor(crawl: Coroutine[None, None, None], settings: Settings) -> None:
    """Run `crawl` on the reactor's loop. The reactor cannot restart, so it is never stopped."""
    if settings["TWISTED_REACTOR"] != _ASYNCIO_REACTOR:
        crawl.close()
        raise PagekinError(f"the setting TWISTED_REACTOR must be {_ASYNCIO_REACTOR}")
    with _reactor_lock:
        loop, reactor = _install_reactor()
        asyncio.set_event_loop(loop)
        thread_pool = reactor.getThreadPool()
        if not thread_pool.started:
            thread_pool.start()
        try:
            loop.run_until_complete(crawl)
        finally:
            thread_pool.stop()  # or its threads would keep the process from exiting
            reactor.threadpool = None


@cache
def _install_reactor() -> tuple[asyncio.AbstractEventLoop, Any]:
    from twisted.internet import asyncioreactor, main

    if is_reactor_installed():
        raise PagekinError("a Twisted reactor is already installed: use `scrapy crawl site`")
    loop = asyncio.SelectorEventLoop()
    reactor: Any = asyncioreactor.AsyncioSelectorReactor(loop)
    main.installReactor(reactor)  # type: ignore[no-untyped-call]
    reactor.startRunning(installSignalHandlers=False)
    return loop, reactor

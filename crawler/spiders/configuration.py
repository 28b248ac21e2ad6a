"""Combine a crawl's options with Scrapy settings, and reject the settings that cannot work."""

import difflib
import logging
import math
from collections.abc import Iterable
from dataclasses import replace

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings, Settings, default_settings
from scrapy.utils.misc import load_object

from clustering.dom.parser import MAX_PAGE_BYTES
from clustering.errors import PagekinError
from crawler import settings as project_settings
from crawler.crawling.options import MAX_CONCURRENCY, CrawlOptions

_DEFAULT_HANDLERS = {
    **dict.fromkeys(("http", "https"), "crawler.handlers.LenientDownloadHandler"),
    **dict.fromkeys(("file", "data", "ftp", "ftps", "s3")),  # or a link could read a local file
}
# Settings that name a user's components, which may read settings of their own.
_COMPONENT_SETTINGS = (
    "ADDONS",
    "DOWNLOAD_HANDLERS",
    "DOWNLOAD_HANDLERS_BY_NAME",
    "DOWNLOADER_MIDDLEWARES",
    "EXTENSIONS",
    "ITEM_PIPELINES",
    "SPIDER_MIDDLEWARES",
)
# Without user settings these have no visible effect, and take a tenth of the crawl's CPU time.
_IDLE_COMPONENTS: dict[str, Iterable[str]] = {
    "EXTENSIONS_BASE": default_settings.EXTENSIONS_BASE,
    "SPIDER_MIDDLEWARES_BASE": default_settings.SPIDER_MIDDLEWARES_BASE,
    "DOWNLOADER_MIDDLEWARES_BASE": [
        path
        for path in default_settings.DOWNLOADER_MIDDLEWARES_BASE
        if path.endswith(("UserInfoMiddleware", "AuthMiddleware", "CacheMiddleware", "Stats"))
    ],
}
# By name prefix: why these settings would have no effect, or would disable a guarantee.
_UNSUPPORTED_SETTINGS = {
    ("SCHEDULER", "DUPEFILTER_", "DEPTH_PRIORITY", "REDIRECT_PRIORITY_", "RETRY_PRIORITY_"): (
        "the frontier orders and deduplicates requests"
    ),
    ("JOBDIR",): "the frontier is in the store, and the same command resumes a crawl",
    ("DNS", "TWISTED_DNS_", "REACTOR_THREADPOOL_"): "the system resolves host names",
    ("ROBOTSTXT_PARSER",): "robots.txt is parsed by Protego",
    ("COMPRESSION_MAX_ENCODINGS",): "up to 4 content codings are decoded",
    ("DOWNLOAD_FAIL_ON_DATALOSS",): "a truncated page is never stored",
    ("HTTPERROR_",): "every status is recorded, and only pages are stored",
    ("CRAWLSPIDER_",): "the spider is not a CrawlSpider",
}
_SCRAPY_COMMAND_SETTINGS = (
    "COMMANDS_MODULE",
    "EDITOR",
    "FORCE_CRAWLER_PROCESS",
    "NEWSPIDER_MODULE",
    "SPIDER_CONTRACTS",
    "SPIDER_LOADER_",
    "SPIDER_MODULES",
    "TEMPLATES_DIR",
)


def build_settings(options: CrawlOptions) -> Settings:
    """Return the checked settings of the `pagekin` command, which reads no `scrapy.cfg`."""
    settings = Settings()
    settings.setmodule(project_settings, "project")
    user_settings = dict(options.scrapy_settings)
    for name, value in user_settings.items():
        _set_user_setting(settings, name, value)
    has_components = not user_settings.keys().isdisjoint(_COMPONENT_SETTINGS)
    if not has_components:
        for name in user_settings:
            _check_setting_name(name)
    # Third-party components expect Twisted's reactor; without one, crawls can run in any thread.
    needs_reactor = has_components or any(
        name.startswith(("TWISTED_", "TELNETCONSOLE_")) for name in user_settings
    )
    settings.set("TWISTED_REACTOR_ENABLED", needs_reactor, "project")
    if not user_settings:
        for name, paths in _IDLE_COMPONENTS.items():
            settings[name].update(dict.fromkeys(paths))
    apply_options(settings, options)
    check_settings(settings, options)
    return settings


def _set_user_setting(settings: Settings, name: str, value: str) -> None:
    if name.startswith(_SCRAPY_COMMAND_SETTINGS):
        raise PagekinError(f"the setting {name} is not supported: only `scrapy` commands read it")
    try:
        settings.set(name, value, "cmdline")
    except (ValueError, TypeError, AttributeError):
        raise PagekinError(f"the setting {name} must be a JSON object") from None


def _check_setting_name(name: str) -> None:
    known_names = [known for known in vars(default_settings) if known.isupper()]
    if name not in known_names:
        similar_names = difflib.get_close_matches(name.upper(), known_names, 1)
        hint = f": did you mean {similar_names[0]}?" if similar_names else ""
        raise PagekinError(f"{name} is not a Scrapy setting{hint}")


def apply_options(settings: BaseSettings, options: CrawlOptions) -> None:
    """Set what `options` imply. A `-s` setting overrides an option, and an option a project's."""
    default_options = CrawlOptions(())
    for name, attribute in (
        ("DOWNLOAD_DELAY", "delay"),
        ("CONCURRENT_REQUESTS", "concurrency"),
        ("DOWNLOAD_TIMEOUT", "timeout"),
    ):
        value = getattr(options, attribute)
        settings.set(
            name, value, "command" if value == getattr(default_options, attribute) else "spider"
        )
    settings.set("DOWNLOAD_MAXSIZE", MAX_PAGE_BYTES, "command")
    if options.user_agent:
        settings.set("USER_AGENT", options.user_agent, "spider")
    if options.ignore_robots:
        settings.set("ROBOTSTXT_OBEY", False, "spider")
    # Scrapy overwrites DOWNLOAD_HANDLERS_BASE when it runs without a reactor.
    for scheme, handler in _DEFAULT_HANDLERS.items():
        if scheme not in settings["DOWNLOAD_HANDLERS"]:
            settings["DOWNLOAD_HANDLERS"].set(scheme, handler, "spider")


def merge_settings(options: CrawlOptions, settings: BaseSettings) -> CrawlOptions:
    """Return `options` with the values that `settings` override."""
    header_names = settings.getdict("DEFAULT_REQUEST_HEADERS")
    return replace(
        options,
        delay=settings.getfloat("DOWNLOAD_DELAY"),
        concurrency=settings.getint("CONCURRENT_REQUESTS"),
        ignore_robots=not settings.getbool("ROBOTSTXT_OBEY"),
        has_credential_settings=bool(settings["HTTPAUTH_USER"])
        or any(not name.lower().startswith(("accept", "user-agent")) for name in header_names),
    )


def check_settings(settings: BaseSettings, options: CrawlOptions) -> None:
    """Raise PagekinError, naming the setting, for the first one that cannot take effect."""
    for name in settings:
        if (settings.getpriority(name) or 0) >= SETTINGS_PRIORITIES["cmdline"]:
            for prefixes, reason in _UNSUPPORTED_SETTINGS.items():
                if name.startswith(prefixes):
                    raise PagekinError(f"the setting {name} is not supported: {reason}")
            _check_setting_type(settings, name)
            if name in _COMPONENT_SETTINGS:
                _check_components(settings, name)
    _check_setting_values(settings, options)


def _check_setting_values(settings: BaseSettings, options: CrawlOptions) -> None:
    for name, maximum in (
        ("CONCURRENT_REQUESTS", MAX_CONCURRENCY),
        ("DOWNLOAD_MAXSIZE", MAX_PAGE_BYTES),
    ):
        if not 0 < settings.getint(name) <= maximum:
            raise PagekinError(f"the setting {name} must be from 1 to {maximum}")
    has_http_auth = settings["HTTPAUTH_USER"] or settings["HTTPAUTH_PASS"]
    if has_http_auth and not settings.getpriority("HTTPAUTH_DOMAIN"):
        raise PagekinError("the setting HTTPAUTH_USER needs HTTPAUTH_DOMAIN, or use --auth")
    if options.cookies and not settings.getbool("COOKIES_ENABLED"):
        raise PagekinError("cookies were given, but the setting COOKIES_ENABLED is off")
    if options.proxy and not settings.getbool("HTTPPROXY_ENABLED"):
        raise PagekinError("a proxy was given, but the setting HTTPPROXY_ENABLED is off")


def _check_setting_type(settings: BaseSettings, name: str) -> None:
    default = vars(default_settings).get(name)
    is_duration = name.endswith(("_DELAY", "_TIMEOUT", "_JITTER"))
    try:
        if isinstance(default, bool) or name.endswith("_ENABLED"):
            expected = "True or False"
            settings.getbool(name)
        elif isinstance(default, float) or (isinstance(default, int) and is_duration):
            expected = "a number of 0 or more"
            if not 0 <= settings.getfloat(name) < math.inf:
                raise ValueError
        elif isinstance(default, int):
            expected = "an integer"
            settings.getint(name)
        elif name.endswith("LOG_LEVEL"):
            expected = "a level such as INFO or DEBUG"
            logging.Logger(name, settings[name])
        elif isinstance(default, str) and default.startswith("scrapy."):
            expected = "the import path of a class"
            load_object(settings[name])
    except (ValueError, TypeError, ImportError, NameError):
        raise PagekinError(f"the setting {name} must be {expected}") from None


def _check_components(settings: BaseSettings, name: str) -> None:
    components = settings.getdict(name)
    is_handlers = name.startswith("DOWNLOAD_HANDLERS")
    for key, value in components.items():
        path = value if is_handlers else key
        try:
            if value is not None:
                load_object(path)
        except (ImportError, NameError, ValueError, TypeError) as error:
            raise PagekinError(
                f"the setting {name} names {path}, which fails to load: {error}"
            ) from None

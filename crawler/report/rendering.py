"""The Jinja environment, its filters, and the inline style and script of a page."""

import re
from base64 import b64encode
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from pathlib import Path
from urllib.parse import unquote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from clustering.runtime.urls import CAMPAIGN_PARAMETER, SESSION_PARAMETER
from crawler.system.console import format_count, strip_control_characters

PACKAGE_DIRECTORY = Path(__file__).parent
_ONE_PERCENT = 0.01
_MAX_BLOCK_TEXT_LENGTH = 60
_STYLE_NAMES = ("theme", "frame", "components", "overview", "cluster", "preview")
STYLES = tuple(PACKAGE_DIRECTORY / "static" / f"{name}.css" for name in _STYLE_NAMES)
SCRIPTS = tuple(PACKAGE_DIRECTORY / "static" / f"{name}.js" for name in ("report", "search"))


@dataclass(frozen=True)
class Assets:
    """A page's style and script. They are inline, so the page makes no request."""

    style: Markup
    script: Markup
    policy: str  # a content security policy under which only that script runs, and nothing loads


@cache
def load_assets(styles: tuple[Path, ...] = STYLES, scripts: tuple[Path, ...] = SCRIPTS) -> Assets:
    style, script = ("\n".join(p.read_text("utf-8") for p in paths) for paths in (styles, scripts))
    digest = b64encode(sha256(script.encode()).digest()).decode()
    policy = (
        f"default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline'; "
        "base-uri 'none'"
    )
    return Assets(Markup(style), Markup(script), policy)


@cache
def get_environment(*extra_directories: Path) -> Environment:
    templates = Environment(
        loader=FileSystemLoader([*extra_directories, PACKAGE_DIRECTORY / "templates"]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters.update(number="{:,}".format, counted=format_count, percent=format_percent)
    templates.filters.update(
        excerpt=format_excerpt, path=format_path, host=format_host, sentence=format_sentence
    )
    templates.filters.update(timestamp=format_timestamp, long_text=_format_long_text)
    templates.globals["ignored_parameters"] = (
        f"{CAMPAIGN_PARAMETER.pattern}|{SESSION_PARAMETER.pattern}"
    )
    templates.tests["web_url"] = lambda url: url.lower().startswith(("http://", "https://"))
    return templates


def render_template(template: str, **context: object) -> Markup:
    return Markup(get_environment().get_template(template).render(context))


def format_percent(fraction: float) -> str:
    """Return `fraction` as a percentage that is never rounded to 0 or 100.

    >>> [format_percent(fraction) for fraction in (0, 0.001, 0.5, 0.999, 1)]
    ['0%', '<1%', '50%', '>99%', '100%']
    """
    if 0 < fraction < _ONE_PERCENT:
        return "<1%"
    return ">99%" if 1 - _ONE_PERCENT < fraction < 1 else f"{fraction:.0%}"


def format_excerpt(value: object, length: int = 120) -> str:
    """Return `value`, or a list of values, as one line of at most `length` characters."""
    if isinstance(value, Iterable) and not isinstance(value, str):
        value = ", ".join(map(str, value))
    text = " ".join(
        strip_control_characters("" if value is None else str(value)[: 4 * length]).split()
    )
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"


def format_path(url: str, length: int = 120) -> str:
    """Return `url` decoded and without its origin, shortened in the middle to `length`."""
    _, slashes, rest = url.partition("://")
    if slashes:
        url = "/" + rest.partition("/")[2]
    text = strip_control_characters(unquote(url))
    half = length // 2
    return text if len(text) <= length else f"{text[: half - 1]}…{text[-half:]}"


def format_block_name(css_step: str, text: str) -> str:
    """Return the display name of a block, from its `css_step` and its visible `text`.

    >>> format_block_name("div.sub-header", "Recommended items"), format_block_name("hr", "")
    ('“Recommended items” (div.sub-header)', 'hr')
    """
    return f"“{format_excerpt(text, _MAX_BLOCK_TEXT_LENGTH)}” ({css_step})" if text else css_step


def format_host(site: str) -> str:
    """Return the site name `site` with its IDNA labels decoded."""
    host, colon, port = site.partition(":")
    try:
        return host.encode().decode("idna") + colon + port
    except UnicodeError:
        return site


def format_sentence(sentence: str, names: Mapping[str, str]) -> Markup:
    """Return `sentence` as HTML, with backticks as code and cluster ids replaced by `names`."""
    named = re.sub(r"cluster (\w+)", lambda match: names.get(match[1], match[0]), sentence)
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(named))))


def _format_long_text(value: object, length: int) -> str:
    """Return the first `length` characters of `value` with its line breaks; a list as lines."""
    text = "\n".join(map(str, value)) if isinstance(value, list) else str(value)
    lines = map(strip_control_characters, text[:length].split("\n"))
    return "\n".join(lines) + "…" * (len(text) > length)


def format_timestamp(timestamp: str) -> str:
    return f"{timestamp[:10]} {timestamp[11:16]} UTC"

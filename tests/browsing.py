"""The system's Chromium, which can reach no host but this machine."""

from contextlib import contextmanager

TIMEOUT_MS = 60_000  # a loaded machine is slow, and a test must not fail for that


@contextmanager
def launch_chromium(path, *arguments, hosts=()):
    """`hosts` are host names to resolve, each with the loopback port that serves it."""
    from playwright.sync_api import expect, sync_playwright

    rules = [f"MAP {name} 127.0.0.1:{port}" for name, port in hosts]
    rules += ["MAP * ~NOTFOUND", "EXCLUDE 127.0.0.1"]
    arguments += ("--no-proxy-server", f"--host-resolver-rules={', '.join(rules)}")
    expect.set_options(timeout=TIMEOUT_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=arguments)
        yield browser
        browser.close()


@contextmanager
def open_tab(browser, **options):
    """A page of its own. An uncaught error in it, or in a window that it opens, fails the test."""
    context = browser.new_context(**options)
    context.set_default_timeout(TIMEOUT_MS)
    errors = []
    context.on("weberror", lambda error: errors.append(error.error))
    yield context.new_page()
    context.close()
    assert not errors

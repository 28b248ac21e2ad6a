"""`pagekin skipped`."""

import sys

import click

from crawler.options.common import db_option, site_option


@click.command()
@db_option
@site_option
@click.option("--reason", default="", metavar="TEXT", help="Only reasons that contain TEXT.")
@click.option("--counts", is_flag=True, help="Count the URLs of each reason instead.")
def skipped(db: str, site: str | None, reason: str, counts: bool) -> None:
    """List every URL that was seen and not stored, followed by a tab and the reason."""
    from collections import Counter

    from crawler.crawling.unstored import list_unstored_urls
    from crawler.store.opening import open_store
    from crawler.store.sites import list_sites, select_sites
    from crawler.system.console import log_message, strip_control_characters
    from crawler.system.tables import print_table

    with open_store(db) as store:
        urls = [
            item
            for selected in (select_sites(store, site) if site else list_sites(store))
            for item in list_unstored_urls(store, selected.id)
            if reason.casefold() in item.reason.casefold()
        ]
    if not urls:
        log_message(f"No URL was skipped{' for such a reason' * bool(reason)}.")
    elif counts:
        by_reason = Counter(item.reason for item in urls).most_common()
        print_table(("URLs", "reason"), ((f"{count:,}", text) for text, count in by_reason))
    else:
        sys.stdout.writelines(
            f"{strip_control_characters(i.url)}\t{strip_control_characters(i.reason)}\n"
            for i in urls
        )

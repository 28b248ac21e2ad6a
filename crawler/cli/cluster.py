"""`pagekin cluster`."""

from collections.abc import Mapping
from typing import Any

import click

from crawler.options.common import add_settings_options, dask_option, db_option, site_option


@click.command("cluster")
@db_option
@site_option
@dask_option
@add_settings_options
@click.option(
    "--from-scratch", is_flag=True, help="Cluster all pages again, even if few or none are new."
)
def cluster_sites_command(
    db: str, site: str | None, dask: str | None, from_scratch: bool, changes: Mapping[str, Any]
) -> None:
    """Find each stored site's templates, and make their wrappers.

    A site remembers the settings that are given here.
    """
    from crawler.failures import raise_failures
    from crawler.services.cluster import cluster_sites
    from crawler.services.summary import print_summaries

    summaries = cluster_sites(db, site, changes, dask, from_scratch=from_scratch)
    print_summaries(summaries)
    raise_failures(summaries)

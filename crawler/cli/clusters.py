"""`pagekin explain`, `rename`, `retype`, `merge` and `split`."""

import click

from crawler.cli.items import TYPE_NAMES
from crawler.options.common import db_option, site_option
from crawler.system.console import log_message


@click.command("explain")
@click.argument("subject", metavar="[CLUSTER|URL]", required=False)
@db_option
@site_option
def explain_site_command(subject: str | None, db: str, site: str | None) -> None:
    """Say why a cluster is one, or why a stored page is where it is.

    With no argument, explain every cluster and list the pages that are in none.
    """
    from crawler.services.explain import explain_site

    print(explain_site(db, site, subject))


@click.command("rename")
@click.argument("cluster")
@click.argument("name")
@db_option
@site_option
def rename_cluster_command(cluster: str, name: str, db: str, site: str | None) -> None:
    """Give CLUSTER a NAME that persists across runs."""
    from crawler.services.decisions.clusters import rename_cluster

    log_message(rename_cluster(db, site, cluster, name))


@click.command("retype")
@click.argument("cluster")
@click.argument(
    "type_name", metavar="TYPE", type=click.Choice([*TYPE_NAMES, "none"], case_sensitive=False)
)
@db_option
@site_option
def set_item_type_command(cluster: str, type_name: str, db: str, site: str | None) -> None:
    """Make CLUSTER give standard items of TYPE, such as product, or `none`."""
    from crawler.services.decisions.clusters import set_item_type

    log_message(set_item_type(db, site, cluster, type_name))


@click.command("merge")
@click.argument("clusters", nargs=-1, required=True)
@db_option
@site_option
def merge_clusters_command(clusters: tuple[str, ...], db: str, site: str | None) -> None:
    """Join CLUSTERS permanently, under the first one's id and name."""
    from crawler.services.decisions.clusters import merge_clusters

    log_message(merge_clusters(db, site, clusters))


@click.command("split")
@click.argument("cluster")
@db_option
@site_option
def split_cluster_command(cluster: str, db: str, site: str | None) -> None:
    """Divide CLUSTER permanently into its two main layouts."""
    from crawler.services.decisions.clusters import split_cluster

    log_message(split_cluster(db, site, cluster))

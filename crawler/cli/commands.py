"""The table of commands. `--help` is written from it, and a command loads only when it runs."""

from importlib import import_module

import click

# Under each heading: a command's name, its module in this package and function, and its summary.
_SECTIONS = {
    "The whole path": (
        (
            "run",
            "run:run_sources_command",
            "Crawl or import a site, cluster it, and write its report.",
        ),
        ("demo", "run:run_demo_command", "Do that for a small site served on this machine."),
    ),
    "Step by step": (
        ("crawl", "crawl:crawl", "Fetch a site's pages into the store."),
        ("import", "importing:import_", "Store pages from archives, mirrors and folders."),
        (
            "cluster",
            "cluster:cluster_sites_command",
            "Find the templates, and make their wrappers.",
        ),
        (
            "report",
            "report:report_sites_command",
            "Write report.html, pages.csv and candidates.json.",
        ),
    ),
    "Take the data": (
        (
            "items",
            "items:write_items_command",
            "Print products, articles, threads and jobs in a standard form.",
        ),
        (
            "extract",
            "extract:extract_sites_command",
            "Print every stored page's fields and records.",
        ),
        ("clean", "clean:clean", "Print pages without their noise."),
        ("export", "export:export", "Write a spider, page objects or sample pages."),
        ("classify", "classify:classify_pages_command", "Tell the cluster of a new page."),
        (
            "changes",
            "changes:write_changes_command",
            "Print the items that a re-crawl added, removed or changed.",
        ),
        ("history", "changes:write_history_command", "Print a field's values over time."),
        (
            "drift",
            "drift:check_drift_command",
            "Say what a re-crawl changed in templates and fields.",
        ),
    ),
    "Look closer": (
        ("serve", "serve:serve_store_command", "Review in a browser, and get the bookmarklets."),
        (
            "explain",
            "clusters:explain_site_command",
            "Say why a cluster is one, or a page is where it is.",
        ),
        ("blocks", "blocks:blocks", "Show a page's blocks, with their counts and verdicts."),
        ("norms", "norms:norms", "Show, set or measure site types and their norms."),
        ("skipped", "skipped:skipped", "List the URLs that were not stored, with reasons."),
        ("evaluate", "evaluate:evaluate", "Score clusterings against your labels."),
    ),
    "Correct the results": (
        ("rename", "clusters:rename_cluster_command", "Give a cluster a persistent name."),
        ("retype", "clusters:set_item_type_command", "Set a cluster's standard item type."),
        ("merge", "clusters:merge_clusters_command", "Join clusters."),
        ("split", "clusters:split_cluster_command", "Divide a cluster into its two main layouts."),
        ("field", "field:field", "List, add, rename or drop a cluster's fields."),
        ("decisions", "decisions:list_decisions_command", "List your decisions about a site."),
        ("undo", "decisions:undo_decision_command", "Undo a decision."),
    ),
    "The store": (("copy", "copy:copy", "Copy a store between SQLite and PostgreSQL."),),
}
COMMANDS = {name: location for rows in _SECTIONS.values() for name, location, _ in rows}


class LazyCommandGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in COMMANDS:
            module, _, function = COMMANDS[cmd_name].partition(":")
            command: click.Command = getattr(import_module(f"{__package__}.{module}"), function)
            return command
        if ctx.resilient_parsing:
            return None
        from difflib import get_close_matches

        matches = get_close_matches(cmd_name, COMMANDS, 1)
        advice = f"Did you mean `{matches[0]}`?" if matches else "See `pagekin --help`."
        raise click.UsageError(f"no command `{cmd_name}`. {advice}")

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for heading, rows in _SECTIONS.items():
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(width), summary) for name, _, summary in rows])

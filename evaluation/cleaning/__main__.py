"""python -m evaluation.cleaning [SET...]: the accuracy of cleaning, beside other cleaners."""

import click

from clustering.errors import PagekinError
from evaluation.cleaning.accuracy import score_cleaners
from evaluation.cleaning.peers import list_installed_peers
from evaluation.corpus import list_page_sets


@click.command()
@click.argument("names", metavar="[SET]...", nargs=-1)
@click.option("--peers", is_flag=True, help="Also score the other cleaners that are installed.")
def main(names: tuple[str, ...], peers: bool) -> None:
    """Print precision, recall and F1 on the named sets of the corpus, or on all of them."""
    try:
        sets = {page_set.name: page_set for page_set in list_page_sets("content")}
        if unknown := set(names) - set(sets):
            raise PagekinError(f"no set {min(unknown)}. There are: {', '.join(sets)}")
        peer_names = list_installed_peers() if peers else []
        print(f"{'set':24}{'cleaner':26}precision  recall  f1")
        for name in names or sets:
            for cleaner, (precision, recall, f1) in score_cleaners(sets[name], peer_names):
                print(f"{name:24}{cleaner:26}{precision:<11.3f}{recall:<8.3f}{f1:.3f}", flush=True)
    except PagekinError as error:
        raise click.ClickException(str(error)) from None


if __name__ == "__main__":
    main()

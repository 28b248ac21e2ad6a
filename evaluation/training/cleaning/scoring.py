"""Score a network on labelled sites, through the same steps as `pagekin clean`."""

from collections.abc import Iterator
from itertools import compress

from clustering.cleaning.classifier import BlockClassifier
from clustering.cleaning.network import Network
from clustering.cleaning.profile_learning import learn_profile
from clustering.cleaning.profiles import Profile
from clustering.dom.parser import parse_page, repair_tree
from clustering.dom.plain_text import join_runs
from evaluation.cleaning.overlap import Overlap, compute_overlap
from evaluation.training.cleaning.samples import LabelledSite


def score_site(site: LabelledSite, network: Network) -> Iterator[tuple[str, Overlap]]:
    """Yield a row name and the overlap for each page of `site`, with and without its profile."""
    profiles = {site.set_name: Profile()}
    if site.has_template:
        profile = learn_profile(site.pages, network=network)
        profiles = {site.set_name: profile, f"{site.set_name}, each page alone": Profile()}
    for page, expected_text in zip(site.pages, site.expected_texts, strict=True):
        root = repair_tree(parse_page(page))
        for name, profile in profiles.items():
            classifier = BlockClassifier(profile, network=network)
            selection = classifier.select_runs(root, page.url, site.target)
            text = join_runs(compress(selection.layout.runs, selection.is_kept))
            yield name, compute_overlap(text, expected_text)

"""The default method of cleaning, as its steps."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import get_args

import numpy as np

from clustering.cleaning.constraints import PageConstraints
from clustering.cleaning.features import PageFeatures, extract_features
from clustering.cleaning.headline import find_headline
from clustering.cleaning.metadata import Genre, read_metadata
from clustering.cleaning.network import Network, Target, load_network
from clustering.cleaning.norms import LINK_LIST_TYPES, PAPER_NORMS, Norm
from clustering.cleaning.page_arrays import PageArrays, build_page_arrays
from clustering.cleaning.profiles import Profile, Votes, find_constant_runs
from clustering.cleaning.selection import Selection
from clustering.cleaning.votes import find_voted_headline, look_up_votes
from clustering.dom.layout import Block, Layout, build_page_layout
from clustering.dom.parser import Element

# The network needs 4 kB for each run. A page with more runs is a data dump, and loses only the
# blocks whose markup names noise.
MAX_CLASSIFIED_RUN_COUNT = 50_000


@dataclass(frozen=True, slots=True)
class PageDescription:
    arrays: PageArrays
    headline: Block | None
    genre: Genre
    norm: Norm

    def extract_features(self) -> PageFeatures:
        return extract_features(self.arrays, self.headline, self.genre, self.norm)


@dataclass(frozen=True)
class BlockClassifier:
    """Labels the runs of the pages of one template or, with an empty `profile`, of any page."""

    profile: Profile
    site_type: str = "ordinary"
    norm: Norm | None = None  # in place of the paper's for `site_type`
    network: Network | None = None  # in place of the shipped one

    def select_runs(self, root: Element, url: str, target: Target) -> Selection:
        """Return the runs that are `target` on the page at `url`, whose repaired tree is `root`.

        If the page has text, some content is always selected.
        """
        selection = self._select_in_layout(
            build_page_layout(root, self.profile.closed_paths), root, url, target
        )
        if True in selection.is_kept or (target == "body" and selection.layout.runs):
            return selection
        # The page is unlike its reference pages, or has nothing but menus.
        lone_classifier = replace(self, profile=Profile())
        return lone_classifier._select_in_layout(build_page_layout(root), root, url, target)

    def _select_in_layout(
        self, layout: Layout, root: Element, url: str, target: Target
    ) -> Selection:
        if not layout.runs:
            return Selection(layout, [])
        is_constant = find_constant_runs(layout, self.profile)
        votes = self.profile.body_votes if target == "body" else self.profile.content_votes
        if self.site_type in LINK_LIST_TYPES:  # the votes were cast for an ordinary site
            votes = Votes()
        voted = look_up_votes(layout, is_constant, votes)
        headline = find_voted_headline(layout, self.profile)
        if None not in voted and True in voted and headline is not None:
            return Selection(
                layout,
                list(map(bool, voted)),
                headline.parent and headline,
                self.profile.is_product,
            )
        page = self.describe_page(layout, root, url, is_constant)
        (is_kept,) = self.classify_runs(page, [target])
        if True in voted:  # the votes prevail, so that all pages of a template are treated alike
            is_kept = [
                own if vote is None else vote for own, vote in zip(is_kept, voted, strict=True)
            ]
        return Selection(layout, is_kept, page.headline, page.genre == "product")

    def classify_runs(self, page: PageDescription, targets: Iterable[Target]) -> list[list[bool]]:
        """Return, for each of `targets`, whether each run of `page` belongs to it."""
        if len(page.arrays.owners) <= MAX_CLASSIFIED_RUN_COUNT:
            probabilities = (self.network or load_network()).predict(page.extract_features())
        else:
            probabilities = dict.fromkeys(get_args(Target), page.arrays.is_clean.astype(np.float32))
        constraints = PageConstraints(
            page.arrays, page.headline, page.genre, self.profile, self.site_type
        )
        return [constraints.enforce(probabilities[target], target) for target in targets]

    def describe_page(
        self, layout: Layout, root: Element, url: str, is_constant: list[bool]
    ) -> PageDescription:
        """Return the arrays, headline and genre of the page at `url`."""
        metadata = read_metadata(root, url)
        arrays = build_page_arrays(layout, is_constant, self.profile.stale)
        headline = find_voted_headline(layout, self.profile)
        if headline is None or headline.parent is None:
            headline = find_headline(arrays, metadata.titles)
        norm = self.norm or PAPER_NORMS[self.site_type]
        return PageDescription(arrays, headline, metadata.genre, norm)

"""The corpus's labelled pages, and the training samples made from them."""

import zlib
from collections import defaultdict
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass

import numpy as np

from clustering.cleaning.classifier import BlockClassifier
from clustering.cleaning.features import PageFeatures
from clustering.cleaning.network import Target
from clustering.cleaning.pooling import Floats
from clustering.cleaning.profile_learning import learn_profile
from clustering.cleaning.profiles import Profile, find_constant_runs
from clustering.cleaning.selection import get_boundary
from clustering.dom.layout import Layout, build_page_layout
from clustering.dom.parser import Element, parse_page, repair_tree
from clustering.pages import Page
from clustering.runtime.urls import get_site_name
from evaluation.cleaning.overlap import split_words
from evaluation.corpus import list_page_sets
from evaluation.training.cleaning.augmentation import perturb_page
from evaluation.training.cleaning.run_labels import label_runs

_BODY_SET_NAME = "lone-fundus"
_SITE_SET_PREFIX = "sites-"
_MAX_HOST_PAGE_COUNT = 12
_PERTURBED_COPY_COUNT = 3
# This fraction of the perturbed pages of a site has no profile, like a lone page.
_LONE_PAGE_RATE = 0.5


@dataclass(frozen=True)
class LabelledSite:
    """The pages that one set has of one host."""

    set_name: str
    host: str
    pages: list[Page]
    expected_texts: list[str]

    @property
    def target(self) -> Target:
        return "body" if self.set_name == _BODY_SET_NAME else "content"

    @property
    def has_template(self) -> bool:
        return self.set_name.startswith(_SITE_SET_PREFIX)


@dataclass(frozen=True)
class Sample:
    host: str
    target: Target
    features: PageFeatures
    labels: Floats  # by run: the fraction of its words that are expected
    word_counts: Floats


def read_labelled_sites() -> list[LabelledSite]:
    """Return the corpus's pages that have an expected text, grouped by set and host."""
    body_sets = [s for s in list_page_sets("articles") if s.name == _BODY_SET_NAME]
    sites = []
    for page_set in (*list_page_sets("training"), *list_page_sets("content"), *body_sets):
        gold, pages_by_host = page_set.gold(), defaultdict(list)
        for page in page_set.pages():
            pages_by_host[get_site_name(page.url)].append(page)
        sites += [
            LabelledSite(page_set.name, host, pages, [gold[page.url]["text"] for page in pages])
            for host, pages in pages_by_host.items()
        ]
    return sites


def build_samples(site: LabelledSite) -> Iterator[Sample]:
    """Yield samples of the pages of `site` that have text: as they are, and perturbed."""
    random = np.random.default_rng(zlib.crc32(site.host.encode()))
    profile = learn_profile(site.pages, one_template=False) if site.has_template else Profile()
    pages = list(zip(site.pages, site.expected_texts, strict=True))[:_MAX_HOST_PAGE_COUNT]
    for page, expected_text in pages:
        root = repair_tree(parse_page(page))
        layout = build_page_layout(root, ())
        if not layout.runs:
            continue
        labels = label_runs([run.text for run in layout.runs], expected_text).astype(np.float32)
        yield _build_sample(site, page.url, layout, labels, profile)
        for _ in range(_PERTURBED_COPY_COUNT):
            copy, copy_labels = _perturb_copy(root, labels, random)
            if copy.runs:
                copy_profile = Profile() if random.random() < _LONE_PAGE_RATE else profile
                yield _build_sample(site, page.url, copy, copy_labels, copy_profile)


def _perturb_copy(
    root: Element, labels: Floats, random: np.random.Generator
) -> tuple[Layout, Floats]:
    """Return the layout and labels of a perturbed copy of `root`, whose runs have `labels`."""
    root = deepcopy(root)
    layout = build_page_layout(root, ())
    labels_by_boundary = dict(zip(map(get_boundary, layout.runs), labels, strict=True))
    perturb_page(layout, labels, random)
    layout = build_page_layout(root, ())
    copy_labels = [labels_by_boundary.get(get_boundary(run), 0) for run in layout.runs]
    return layout, np.array(copy_labels, np.float32)


def _build_sample(
    site: LabelledSite, url: str, layout: Layout, labels: Floats, profile: Profile
) -> Sample:
    root = layout.blocks[0].element.getroottree().getroot()
    is_constant = find_constant_runs(layout, profile)
    page = BlockClassifier(profile).describe_page(layout, root, url, is_constant)
    word_counts = np.array([len(split_words(run.text)) for run in layout.runs], np.float32)
    return Sample(site.host, site.target, page.extract_features(), labels, word_counts)

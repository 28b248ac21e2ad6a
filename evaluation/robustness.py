"""Measure clustering accuracy on perturbed versions of the labeled sites.

Run it as `python -m evaluation.robustness`.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import fmean

import click

from clustering.dom.parser import parse_page, repair_tree
from clustering.errors import PagekinError
from clustering.features import extract_features
from clustering.pages import Page, PageList
from clustering.templates.pipeline import find_templates
from clustering.wrappers.validation import WrapperValidator
from evaluation import perturbations
from evaluation.corpus import CORPUS, PageSet, list_page_sets
from evaluation.metrics import compute_agreement

_SMALL_SAMPLE_SIZE = 10
_DOMINANT_FRACTION = 0.95
_JOINED_SITE_COUNT = 4
_SEED_COUNT = 3


@dataclass(frozen=True)
class LabeledPage:
    page: Page
    template: str
    record: bytes

    @classmethod
    def from_page(cls, page: Page, template: str) -> "LabeledPage":
        return cls(page, template, extract_features(repair_tree(parse_page(page)), None))


Site = list[LabeledPage]
Clusters = Sequence[str | None]
Clusterer = Callable[[Site], Clusters]
Trial = Callable[[Site, Clusterer], Iterator[float]]


def cluster_site(site: Site, check: bool) -> Clusters:
    """Return the cluster id of each page of `site`, with the wrapper check if `check`."""
    pages = PageList(item.page for item in site)
    records = [item.record for item in site]
    templates = find_templates(pages, records, check=WrapperValidator(pages) if check else None)
    return [placement.cluster for placement in templates.placements]


def compute_ari(site: Site, clusters: Clusters) -> float:
    return compute_agreement([item.template for item in site], clusters).ari


def sample_site(site: Site, size: int, seed: int = 0) -> Site:
    """Return `size` random pages of `site`, or all of them if `size` is 0."""
    return random.Random(seed).sample(site, size) if 0 < size < len(site) else site


def score_samples(site: Site, clusterer: Clusterer, size: int) -> Iterator[float]:
    for seed in range(_SEED_COUNT):
        sample = sample_site(site, size, seed)
        yield compute_ari(sample, clusterer(sample))


def score_perturbed(
    site: Site, clusterer: Clusterer, perturbation: perturbations.Perturbation
) -> Iterator[float]:
    yield compute_ari(
        site,
        clusterer(
            [
                LabeledPage.from_page(
                    perturbations.perturb_page(item.page, perturbation), item.template
                )
                for item in site
            ]
        ),
    )


def score_random_urls(site: Site, clusterer: Clusterer) -> Iterator[float]:
    rng = random.Random(0)
    urls = (f"https://site.example/{rng.getrandbits(64):x}" for _ in site)
    yield compute_ari(
        site, clusterer([_replace_url(item, url) for item, url in zip(site, urls, strict=False)])
    )


def score_each_template(site: Site, clusterer: Clusterer, size: int) -> Iterator[float]:
    """Yield for each large template the fraction of `size` of its pages in one cluster."""
    for template, count in Counter(item.template for item in site).items():
        if template and count >= _SMALL_SAMPLE_SIZE:
            pages = sample_site([item for item in site if item.template == template], size)
            yield max(Counter(filter(None, clusterer(pages))).values(), default=0) / len(pages)


def score_dominant_template(site: Site, clusterer: Clusterer) -> Iterator[float]:
    """Yield the ARI on a subset of `site` in which one template has 95% of the pages."""
    largest = Counter(item.template for item in site if item.template).most_common(1)[0][0]
    pages = [item for item in site if item.template == largest]
    family = largest.partition("/")[0]
    others = [item for item in site if item.template.partition("/")[0] not in ("", family)]
    subset = pages + sample_site(others, max(1, round(len(pages) * (1 / _DOMINANT_FRACTION - 1))))
    yield compute_ari(subset, clusterer(subset))


def compute_joined_losses(
    sites: dict[str, Site], separate_scores: dict[str, float], clusterer: Clusterer
) -> dict[str, float]:
    """Return the ARI that each of `sites` loses when all are directories of one host."""
    joined = [
        _replace_url(item, f"https://site.example/{name}/{item.page.url.split('/', 3)[-1]}")
        for name, site in sites.items()
        for item in site
    ]
    clusters = iter(clusterer(joined))
    return {
        name: separate_scores[name] - compute_ari(site, [next(clusters) for _ in site])
        for name, site in sites.items()
    }


def _replace_url(item: LabeledPage, url: str) -> LabeledPage:
    return replace(item, page=replace(item.page, url=url))


TRIALS: dict[str, Trial] = {
    "200 pages: ari": partial(score_samples, size=200),
    "50 pages: ari": partial(score_samples, size=50),
    "random URLs: ari": score_random_urls,
    "one template: fraction in one cluster": partial(score_each_template, size=0),
    "one template, 10 pages: fraction in one cluster": partial(
        score_each_template, size=_SMALL_SAMPLE_SIZE
    ),
    "95% one template: ari": score_dominant_template,
    "no classes: ari": partial(score_perturbed, perturbation=perturbations.remove_classes),
    "hashed classes: ari": partial(score_perturbed, perturbation=perturbations.hash_classes),
    "utility classes: ari": partial(
        score_perturbed, perturbation=perturbations.use_utility_classes
    ),
    "banners: ari": partial(score_perturbed, perturbation=perturbations.add_banner),
    "rows added and dropped: ari": partial(score_perturbed, perturbation=perturbations.change_rows),
    "no title, meta or body class: ari": partial(
        score_perturbed, perturbation=perturbations.remove_head
    ),
}


def read_site(page_set: PageSet, max_page_count: int) -> Site:
    """Return at most `max_page_count` labeled pages of `page_set`; all if it is 0."""
    gold, pages = page_set.gold(), page_set.pages()
    pages = (
        random.Random(0).sample(pages, max_page_count) if 0 < max_page_count < len(pages) else pages
    )
    return [
        LabeledPage.from_page(page, gold.get(page.url, {}).get("template", "")) for page in pages
    ]


def run_trials(
    corpus: Path, max_page_count: int, only: str, clusterer: Clusterer
) -> dict[str, dict[str, float]]:
    """Return the score of each site by trial, for the trials whose name contains `only`."""
    rows: dict[str, dict[str, float]] = defaultdict(dict)
    batch: dict[str, Site] = {}
    sets = list_page_sets("templates", corpus)
    for page_set in sets:
        click.echo(page_set.name, err=True)
        name, site = page_set.name, read_site(page_set, max_page_count)
        scores = compute_agreement([item.template for item in site], clusterer(site))
        for key, value in vars(scores).items():
            rows[f"as it is: {key}"][name] = value
        for row, trial in TRIALS.items():
            if only in row and (values := list(trial(site, clusterer))):
                rows[row][name] = fmean(values)
        batch[name] = site
        if len(batch) == _JOINED_SITE_COUNT or page_set == sets[-1]:
            if only in "joined":
                rows["joined: ari lost"] |= compute_joined_losses(
                    batch, rows["as it is: ari"], clusterer
                )
            batch = {}
    for page_set in list_page_sets("scale", corpus) if only in "scale" else []:
        site = read_site(page_set, max_page_count)
        rows["scale: ari"][page_set.name] = compute_ari(site, clusterer(site))
    return rows


@click.command()
@click.option(
    "--corpus", type=click.Path(path_type=Path), default=CORPUS, help="The corpus directory."
)
@click.option("--pages", type=click.IntRange(0), default=0, help="Maximum pages for each site.")
@click.option("--only", default="", metavar="TEXT", help="Only the rows whose name contains it.")
@click.option("--check/--no-check", default=True, help="Run the wrapper check, as a real run does.")
def main(corpus: Path, pages: int, only: str, check: bool) -> None:
    """Print each row's mean over the sites, and its worst site, as a Markdown table."""
    try:
        rows = run_trials(corpus, pages, only, partial(cluster_site, check=check))
    except PagekinError as error:
        raise click.ClickException(str(error)) from None
    print("| input | measure | mean | worst site |\n|---|---|---|---|")
    for row, scores in rows.items():
        worst = (max if row.endswith("lost") else min)(scores, key=scores.__getitem__)
        cells = *row.split(": "), f"{fmean(scores.values()):.3f}", f"{scores[worst]:.3f} ({worst})"
        print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()

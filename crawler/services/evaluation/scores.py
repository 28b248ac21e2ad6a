"""Score a stored site against labels: the paper's representations, and the default method."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from clustering.analysis.site import PreviousAnalysis, analyze_site
from clustering.features.representation import compute_page_vectors
from clustering.results import Placement
from clustering.settings import Settings
from crawler.job import load_site_result
from crawler.job.rebuilding import rebuild_page_analyses
from crawler.services.evaluation.matching import LabeledSite
from crawler.store.database import Database
from crawler.store.page_source import StoredPageSource
from crawler.store.reading import StoredFeatures
from crawler.store.sites import Site
from crawler.system.console import Progress, format_count
from crawler.system.workers import Workers
from evaluation.metrics import compute_agreement
from evaluation.paper.experiments import TrialResult, score_representations, score_vectors
from evaluation.paper.measures import score_level
from evaluation.paper.representations import Metric, Representation


@dataclass(frozen=True)
class Selection:
    """The scores of the good clusters that were selected without the labels."""

    clusters: int
    wscore: float
    entropy: float
    ari: float


@dataclass(frozen=True)
class Row:
    representation: Representation | None  # None for the default method
    result: TrialResult
    selection: Selection | None = None


@dataclass(frozen=True)
class Evaluation:
    store: Database
    labeled_site: LabeledSite
    metric: Metric
    epsilon: int
    workers: Workers
    progress: Progress

    @property
    def site(self) -> Site:
        return self.labeled_site.site

    @property
    def labels(self) -> Mapping[int, str]:
        return self.labeled_site.templates

    def score_paper_rows(self, representations: Sequence[Representation]) -> list[Row]:
        """Return a row for each of `representations`."""
        pages = StoredPageSource(self.store, self.labeled_site.rows, self.workers, self.progress)
        results: dict[Representation, TrialResult] = {}
        for representation, result in score_representations(
            pages,
            self.labels,
            representations,
            self.metric,
            self.epsilon,
            self.workers.map,
            self.progress.start_step,
        ):
            results[representation] = result
            note = f"{len(results)} of {format_count(len(representations), 'row')}"
            self.progress.update(len(results), len(representations), note)
        return [Row(representation, results[representation]) for representation in representations]

    def score_default_row(self) -> Row:
        """Return the row of the default method."""
        placements = self._load_placements()
        rows = [self.labeled_site.rows[index] for index in self.labels]
        classes, clusters = list(self.labels.values()), [placements[row.id].cluster for row in rows]
        level = score_level(classes, clusters, self.epsilon)
        ari = compute_agreement(classes, clusters).ari
        vectors = compute_page_vectors(StoredFeatures(self.store, rows))
        result = score_vectors(vectors, classes, self.metric, self.epsilon)
        return Row(None, result, Selection(level.cluster_count, level.wscore, level.entropy, ari))

    def _load_placements(self) -> dict[int, Placement]:
        """Return each page's placement under the default settings, by page id."""
        store, rows, settings = self.store, self.labeled_site.rows, Settings(min_size=self.epsilon)
        placements: Sequence[Placement]
        if self.site.settings == settings:
            result = load_site_result(store, self.site, self.workers, self.progress)
            rows, placements = result.rows, result.placements
        else:
            pages = StoredPageSource(store, rows, self.workers, self.progress)
            rebuild_page_analyses(pages, self.site.settings.basis, self.progress)
            features, counts = StoredFeatures(store, rows), [row.counts for row in rows]
            _, placements = analyze_site(
                pages, features, counts, settings, (), PreviousAnalysis(), self.progress.start_step
            )
        return {row.id: placement for row, placement in zip(rows, placements, strict=True)}

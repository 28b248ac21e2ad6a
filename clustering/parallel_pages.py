"""A `PageSource` in memory whose jobs run on joblib's workers."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from joblib import Parallel, delayed

from clustering.pages import Argument, Page, PageList, Result

# A batch is sent to its worker whole. Smaller ones balance the workers, and cost more round trips.
_MAX_BATCH_BYTES = 2 * 2**20


class ParallelPageList(PageList):
    """`n_jobs` has scikit-learn's meaning: None is one process, and -1 is every core."""

    def __init__(self, pages: Iterable[Page], n_jobs: int | None) -> None:
        super().__init__(pages)
        self._n_jobs = n_jobs

    def run(
        self,
        work: Callable[[list[Page], Argument], Result],
        jobs: Iterable[tuple[Sequence[int], Argument]],
    ) -> Iterator[Result]:
        calls = [delayed(work)([self.pages[i] for i in indices], arg) for indices, arg in jobs]
        n_jobs = self._n_jobs if len(calls) > 1 else 1
        yield from Parallel(n_jobs, return_as="generator", batch_size=1, max_nbytes=None)(calls)

    def split_batches(self, indices: Iterable[int]) -> list[list[int]]:
        ordered = sorted(indices)
        byte_count = sum(len(self.pages[index].body) for index in ordered)
        size = -(-len(ordered) // (1 + byte_count // _MAX_BATCH_BYTES)) or 1
        return [ordered[start : start + size] for start in range(0, len(ordered), size)]

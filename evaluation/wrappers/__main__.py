"""python -m evaluation.wrappers [fields|transfer|stability|classify]... [--only NAME...]"""

import argparse
from statistics import mean

from evaluation.corpus import list_page_sets
from evaluation.wrappers.fields import score_fields
from evaluation.wrappers.generalization import score_classify, score_stability, score_transfer

# Each benchmark's corpus directory and scoring function.
BENCHMARKS = {
    "fields": ("fields", score_fields),
    "transfer": ("fields", score_transfer),
    "stability": ("templates", score_stability),
    "classify": ("templates", score_classify),
}


def _print_scores(name: str, scores: dict[str, float]) -> None:
    print(f"{name:30}", *(f"{key} {value:.3f} " for key, value in scores.items()), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmarks", nargs="*", metavar="|".join(BENCHMARKS))
    parser.add_argument("--only", nargs="+", metavar="NAME", help="score only these corpus sets")
    options = parser.parse_args()
    if unknown := set(options.benchmarks) - BENCHMARKS.keys():
        parser.error(f"unknown benchmark: {unknown.pop()}")
    for benchmark in options.benchmarks or BENCHMARKS:
        directory, score_page_set = BENCHMARKS[benchmark]
        results = []
        for page_set in list_page_sets(directory):
            is_selected = not options.only or page_set.name in options.only
            if is_selected and (scores := score_page_set(page_set)):
                results.append(scores)
                _print_scores(page_set.name, scores)
        if results:
            means = {key: mean(scores[key] for scores in results) for key in results[0]}
            _print_scores(f"{benchmark}: mean of {len(results)}", means)


if __name__ == "__main__":
    main()

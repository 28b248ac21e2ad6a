"""Fit the item models, write them to `clustering/models/`, and report held-out scores."""

import json
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import click

import clustering.models
from clustering.schemas.detection import MODEL_KEY, MODEL_NAME
from clustering.schemas.registry import ITEM_TYPES
from evaluation.corpus import PageSet, list_page_sets
from evaluation.training.items import articles, products
from evaluation.training.items.attributes import AttributeTrainer, compare_page_set
from evaluation.training.items.page_types import (
    build_type_examples,
    fit_type_model,
    predict_held_out,
)

# For each item type: its training pages, the corpus directory that scores it, and its gold names.
_DATASETS = {
    "product": (products.iter_product_pages, "products", products.GOLD_NAMES),
    "article": (articles.iter_article_pages, "articles", articles.GOLD_NAMES),
}


@click.command()
@click.argument("model", type=click.Choice(["types", *_DATASETS]))
@click.option("--set", "set_names", multiple=True, help="Score only this set. May be repeated.")
@click.option("--no-scores", is_flag=True, help="Only fit the model.")
@click.option("--errors", "error_count", default=0, help="Print this many errors of each score.")
def train(model: str, set_names: tuple[str, ...], no_scores: bool, error_count: int) -> None:
    """Fit MODEL on the whole corpus. Each score is from a fit without the site scored."""
    if model == "types":
        _train_types(no_scores, error_count)
        return
    iter_pages, directory, gold_names = _DATASETS[model]
    trainer = AttributeTrainer(ITEM_TYPES[model], iter_pages())
    _write_model(model, {name: trainer.fit_attribute(name) for name in sorted(trainer.choices)})
    for page_set in [] if no_scores else list_page_sets(directory):
        if not set_names or page_set.name in set_names:
            for is_visible_only in (False, True):
                print_attribute_scores(trainer, page_set, gold_names, is_visible_only, error_count)


def _write_model(name: str, content: dict[str, Any]) -> None:
    path = Path(clustering.models.__file__).with_name(f"{name}.json")
    path.write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")


def print_attribute_scores(
    trainer: AttributeTrainer,
    page_set: PageSet,
    gold_names: dict[str, str],
    is_visible_only: bool,
    error_count: int,
) -> None:
    correct, total = Counter[str](), Counter[str]()
    errors = defaultdict(list)
    for url, name, value, accepted, is_correct in compare_page_set(
        trainer, page_set, gold_names, is_visible_only
    ):
        correct[name] += is_correct
        total[name] += (value is not None) + bool(accepted)
        if not is_correct and (value or accepted):
            errors[name].append(f"    {name}: {value!r}, expected {accepted[:2]} at {url}")
    scores = (f"{name} {2 * correct[name] / count:.3f}" for name, count in total.items() if count)
    print(
        f"{page_set.name:22}{'visible' if is_visible_only else 'all':8}",
        *scores,
        sep="  ",
        flush=True,
    )
    for lines in errors.values():
        print(*(f"{line}\n" for line in lines[:error_count]), sep="", end="")


def _train_types(no_scores: bool, error_count: int) -> None:
    examples = build_type_examples()
    _write_model(MODEL_NAME, {MODEL_KEY: fit_type_model(examples)})
    outcomes = defaultdict(list)
    for example, predicted in [] if no_scores else predict_held_out(examples):
        key = (
            example.set_name,
            example.type_name or "(none)",
            "all" if example.has_markup else "visible",
        )
        outcomes[key].append(
            ""
            if predicted == example.type_name
            else f"    {predicted or '(none)'}: {example.cluster}"
        )
    for key, errors in sorted(outcomes.items()):
        print("{:14}{:14}{:9}".format(*key), f"{errors.count('')} of {len(errors)}")
        print(*(f"{line}\n" for line in list(filter(None, errors))[:error_count]), sep="", end="")


if __name__ == "__main__":
    train()

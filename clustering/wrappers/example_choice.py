"""Choose among the fields that fit an example, and combine the choice with an existing field."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from clustering.wrappers.model import Field, add_fallbacks
from clustering.wrappers.repair.matching import compute_agreement, is_constant
from clustering.wrappers.repair.snapshots import FieldSnapshot, Priority

# A better ranked option wins over a wider one, unless it has under this fraction of its pages.
_MIN_RELATIVE_COVERAGE = 0.5


def choose_option(
    options: Sequence[FieldSnapshot],
    example_url: str,
    existing: FieldSnapshot | None,
    confirmed_urls: Collection[str],
) -> FieldSnapshot:
    """Return the one of the ranked `options` that the example on `example_url` most likely means.

    `existing` is the field of the same name, whose values on `confirmed_urls` the user has given.
    """

    def compute_penalties(option: FieldSnapshot) -> tuple[bool, ...]:
        conflicts = _find_conflicts(option, existing) if existing else set()
        is_confirmation = existing and example_url in existing.present.keys() - conflicts
        return (
            not conflicts.isdisjoint(confirmed_urls),
            # A recommended product's price can equal the example's, and is the same everywhere.
            is_constant(option) and existing is not None,
            len(option.distinct_values) == 1,
            bool(existing and is_confirmation and conflicts and not is_constant(existing)),
        )

    min_penalties = min(map(compute_penalties, options))
    options = [option for option in options if compute_penalties(option) == min_penalties]
    min_count = _MIN_RELATIVE_COVERAGE * max(len(option.present) for option in options)
    best = next(option for option in options if len(option.present) >= min_count)
    wider = (option for option in options if compute_agreement(best, option) == 1)
    return max([best, *wider], key=lambda option: len(option.present))


def choose_priority(
    chosen: FieldSnapshot,
    example_url: str,
    existing: FieldSnapshot | None,
    confirmed_urls: Collection[str],
) -> Priority:
    """Return where the `chosen` selector goes among those of the `existing` field."""
    if existing is None:
        return "first"
    conflicts = _find_conflicts(chosen, existing)
    if example_url not in existing.present:
        return "last"
    keeps_confirmed = all(
        url in chosen.present and url not in conflicts
        for url in confirmed_urls
        if url in existing.present
    )
    # A field that the example contradicts on most pages read something else.
    return "only" if 2 * len(conflicts) > len(existing.present) and keeps_confirmed else "first"


def combine_fields(chosen: Field, existing: Field | None, priority: Priority) -> Field:
    """Return the field that has the selectors of `chosen` and `existing`, in `priority` order."""
    if existing is None or priority == "only":
        return chosen
    if priority == "last":
        return add_fallbacks(existing, chosen)
    return add_fallbacks(replace(chosen, many=existing.many), existing)


def _find_conflicts(option: FieldSnapshot, existing: FieldSnapshot) -> set[str]:
    """Return the URLs on which both have a value, and not the same one."""
    return {
        url
        for url in option.present.keys() & existing.present.keys()
        if option.present[url].value != existing.present[url].value
    }

"""Choose today's selector for each published field: its own, a repaired one, or none."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain

from clustering.wrappers.model import Field, add_fallbacks, get_source_key
from clustering.wrappers.repair.matching import (
    MIN_AGREEMENT,
    MIN_MATCH_SCORE,
    MIN_SCORE_MARGIN,
    STRONG_CONTEXT_SCORE,
    compute_agreement,
    has_same_values,
    is_in_same_context,
    is_intact,
    score_context,
    score_match,
)
from clustering.wrappers.repair.search import SelectorSearch
from clustering.wrappers.repair.snapshots import (
    FieldSnapshot,
    PageSample,
    get_first_value,
    has_page_text,
)

# The selector of a field that cannot be found and whose old selector reads something else.
EMPTY_XPATH = "parent::*[false()]"
_MAX_FALLBACK_COUNT = 3
_MIN_LONG_TEXT_LENGTH = 200
# Two values are read from nested elements if one contains this many first characters of the other.
_START_LENGTH = 30


class FieldTracker:
    """Finds published fields in `sample`, given the fields that were just `induced` from it."""

    def __init__(
        self, sample: PageSample, induced: Sequence[Field], old_page_texts: Mapping[str, bytes]
    ) -> None:
        self._old_page_texts = old_page_texts
        self.sample, self.induced_fields = sample, induced
        self._snapshots: dict[object, FieldSnapshot] = {}
        self._induced = [self.observe_field(field) for field in induced]
        self._search = SelectorSearch(sample, induced)
        self._assigned: list[tuple[FieldSnapshot, FieldSnapshot]] = []  # old and new

    def observe_field(self, field: Field) -> FieldSnapshot:
        """Return the snapshot of `field` on the sample; each selector is evaluated once."""
        key = get_source_key(field)
        if key not in self._snapshots:
            self._snapshots[key] = self.sample.take_snapshot(field)
        return replace(self._snapshots[key], field=field)

    def track_fields(self, published: Sequence[FieldSnapshot]) -> list[Field]:
        """Return each of `published` under its name, with the selector that gives it now."""
        results: dict[int, Field] = {}
        # Certain matches go first, so that an uncertain field cannot take their values.
        for select in (self._keep_selector, self._match_by_values, self._match_by_context):
            for index, old in enumerate(published):
                if index not in results and (field := select(old)):
                    results[index] = field
                    self._assigned.append((old, self.observe_field(field)))
        return [results.get(n) or self._mark_unmatched(old) for n, old in enumerate(published)]

    def list_new_fields(self, tracked: Sequence[Field]) -> list[Field]:
        """Return the induced fields that duplicate none of `tracked`."""
        keys = {get_source_key(replace(s, fallbacks=())) for f in tracked for s in f.sources}
        snapshots = list(map(self.observe_field, tracked))
        return [
            new.field
            for new in self._induced
            if get_source_key(replace(new.field, fallbacks=())) not in keys
            and not any(self._is_duplicate(new, other) for other in snapshots)
        ]

    def _is_duplicate(self, new: FieldSnapshot, tracked: FieldSnapshot) -> bool:
        if has_same_values(new, tracked):
            return True
        # Induction may cut another constant prefix or suffix from the same element.
        return _get_location(new.field) == _get_location(tracked.field)

    def _keep_selector(self, old: FieldSnapshot) -> Field | None:
        """Return the old field if its selector works, extended to pages on which it is empty."""
        current = self.observe_field(replace(old.field, repaired_from=""))
        if not is_intact(old, current):
            return None
        if not (old.field.by_example or any(has_same_values(current, n) for n in self._induced)):
            # On a few equal values, two unrelated fields can agree by chance.
            wider = (n for n in self._induced if compute_agreement(current, n) == 1)
            if len(current.distinct_values) > 1 and (new := next(wider, None)):
                field = _adopt_selector(current.field, new.field)
                return field if new.field.coverage == 1 else add_fallbacks(field, current.field)
        return self._restore_values(old, current.field, self._induced)

    def _match_by_values(self, old: FieldSnapshot) -> Field | None:
        """Return the field with the old values, unless its context shows them to be stale."""
        candidates = [self.observe_field(old.field)]
        for fields in self._search.iter_batches(old):
            candidates += self._observe_variants(old, fields)
            matches = (new for new in candidates if has_same_values(old, new))
            if any(score_context(old, new) >= MIN_MATCH_SCORE for new in matches):
                break
        agreeing = [new for new in candidates if compute_agreement(old, new) >= MIN_AGREEMENT]
        if not agreeing:
            return None
        best = max(agreeing, key=lambda new: score_match(old, new))
        # A long text that is equal is the same text, wherever it is now.
        if old.mean_length < _MIN_LONG_TEXT_LENGTH and score_context(old, best) < MIN_MATCH_SCORE:
            others = [
                new
                for new in candidates
                if compute_agreement(old, new) < MIN_AGREEMENT and _is_rival(best, new)
            ]
            best = self._find_unique_match(old, others, STRONG_CONTEXT_SCORE) or best
        return _record_repair(old, self._restore_values(old, best.field, candidates))

    def _match_by_context(self, old: FieldSnapshot) -> Field | None:
        """Return the field with the old one's label, neighbors, markup and value format."""
        current = self.observe_field(old.field)
        if (
            is_in_same_context(old, current)
            and score_match(old, current)
            and not self._is_taken(old, current)
        ):
            return replace(old.field, repaired_from="")
        fields = chain.from_iterable(self._search.iter_batches(old))
        candidates = [current, *self._observe_variants(old, fields)]
        best = self._find_unique_match(old, candidates, MIN_MATCH_SCORE)
        return (
            _record_repair(old, self._restore_values(old, best.field, candidates)) if best else None
        )

    def _find_unique_match(
        self, old: FieldSnapshot, candidates: Iterable[FieldSnapshot], min_score: float
    ) -> FieldSnapshot | None:
        """Return the best of `candidates` if it has `min_score` and no rival is close to it."""
        scored = [
            (score, new)
            for new in candidates
            if (score := score_match(old, new)) > min_score - MIN_SCORE_MARGIN
            and not (self._is_taken(old, new) or self._existed_before(old, new))
        ]
        best_score, best = max(scored, key=lambda pair: pair[0], default=(0, old))
        rivals = (new for score, new in scored if score > best_score - MIN_SCORE_MARGIN)
        is_ambiguous = any(_is_rival(best, new) for new in rivals)
        return best if best_score >= min_score and not is_ambiguous else None

    def _mark_unmatched(self, old: FieldSnapshot) -> Field:
        """Return the old field, disabled if its selector now reads another field's values.

        A selector with no value in the sample stays, as the field may be on other pages.
        """
        field, current = replace(old.field, repaired_from=""), self.observe_field(old.field)
        if not current.present or (score_match(old, current) and not self._is_taken(old, current)):
            return field
        return replace(field, xpath=EMPTY_XPATH, css=None, json_path=None, fallbacks=())

    def _is_taken(self, old: FieldSnapshot, candidate: FieldSnapshot) -> bool:
        """Return whether a published field other than `old` has the values of `candidate`."""
        return any(
            compute_agreement(candidate, new) == 1 and not has_same_values(old, other_old)
            for other_old, new in self._assigned
        )

    def _existed_before(self, old: FieldSnapshot, candidate: FieldSnapshot) -> bool:
        """Return whether the values of `candidate` stood elsewhere on the pages of `old`."""
        flags = [
            seen.value != old.present[url].value
            and has_page_text(self._old_page_texts[url], get_first_value(seen))
            for url, seen in candidate.present.items()
            if url in old.present and url in self._old_page_texts
        ]
        return sum(flags) > MIN_AGREEMENT * len(flags)

    def _restore_values(
        self, old: FieldSnapshot, field: Field, candidates: Sequence[FieldSnapshot]
    ) -> Field:
        """Return `field` with fallbacks for pages whose old value is in other markup now."""
        while len(field.fallbacks) < _MAX_FALLBACK_COUNT:
            empty_urls = {
                u for u, seen in self.observe_field(field).observations.items() if not seen
            }
            gains = [(_count_restored_values(old, new, empty_urls), new) for new in candidates]
            gain, best = max(gains, key=lambda pair: pair[0], default=(0, old))
            extended = add_fallbacks(field, best.field)
            if not gain or extended == field:
                break
            field = extended
        return field

    def _observe_variants(self, old: FieldSnapshot, fields: Iterable[Field]) -> list[FieldSnapshot]:
        """Observe each selector of `fields` with the old field's cuts and with its own."""
        variants: dict[object, Field] = {}
        for field in fields:
            adopted = _adopt_selector(old.field, field)
            cuts = {name: getattr(old.field, name) for name in ("prefix", "suffix", "pattern")}
            for variant in (adopted, replace(adopted, **cuts)):
                variants.setdefault(get_source_key(variant), variant)
        return [
            new
            for new in map(self.observe_field, variants.values())
            if not _is_overfitted(old, new)
        ]


def _adopt_selector(published: Field, source: Field) -> Field:
    """Return `published` with the selector of `source`. Its name and its value's shape stay."""
    is_link = {published.type in ("url", "image"), source.type in ("url", "image")}
    return replace(
        source,
        name=published.name,
        type=published.type if len(is_link) == 1 else source.type,
        many=published.many,
        required=published.required,
        by_example=published.by_example,
        repaired_from="",
    )


def _record_repair(old: FieldSnapshot, field: Field) -> Field:
    is_same = _get_location(field) == _get_location(old.field)
    return replace(field, repaired_from="" if is_same else old.field.selector)


def _get_location(field: Field) -> tuple[str, str | None, str]:
    return field.xpath, field.json_path, field.pattern


def _is_overfitted(old: FieldSnapshot, new: FieldSnapshot) -> bool:
    """Return whether `new` only fits some pages, because it spells out their words."""
    has_new_pattern = new.field.pattern and not old.field.pattern
    quotes_value = any(f'"{value}"' in new.field.xpath for value in new.distinct_values)
    return bool(has_new_pattern or quotes_value) and not has_same_values(old, new)


def _is_rival(best: FieldSnapshot, other: FieldSnapshot) -> bool:
    """Return whether `other` reads other values than `best`, and from other elements."""
    is_same_element = _get_location(best.field) == _get_location(other.field)
    return not is_same_element and any(
        seen.value[:_START_LENGTH] not in other_seen.value
        and other_seen.value[:_START_LENGTH] not in seen.value
        for url, seen in best.present.items()
        if (other_seen := other.present.get(url))
    )


def _count_restored_values(old: FieldSnapshot, new: FieldSnapshot, empty_urls: set[str]) -> int:
    """Return how many of `empty_urls` get their old value from `new`; 0 if one gets another."""
    urls = empty_urls & new.present.keys() & old.observations.keys()
    is_exact = all(new.values[url] == old.values.get(url) for url in urls)
    return len(urls) if is_exact else 0

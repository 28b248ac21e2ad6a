"""Turn the classifier's probabilities into labels that meet the cleaner's guarantees.

The training texts are bags of words that disagree on captions, prices, footnotes and the like, and
only news sites among them have a profile. So they cannot teach that an article keeps its figures,
or a record its fields. `python -m evaluation.training.cleaning` scores the labels made here.
"""

from dataclasses import dataclass

import numpy as np

from clustering.cleaning import fields, noise
from clustering.cleaning.metadata import Genre
from clustering.cleaning.network import Target
from clustering.cleaning.norms import LINK_LIST_TYPES
from clustering.cleaning.page_arrays import Flags, PageArrays
from clustering.cleaning.pooling import Floats
from clustering.cleaning.profiles import Profile
from clustering.cleaning.structures import restore_structures
from clustering.dom.layout import Block

# The headline decides the threshold only if every other run is below this.
_MIN_TEXT_SCORE = 0.05


@dataclass(frozen=True, slots=True)
class PageConstraints:
    page: PageArrays
    headline: Block | None
    genre: Genre
    profile: Profile
    site_type: str

    def enforce(self, probabilities: Floats, target: Target) -> list[bool]:
        """Return whether each run is `target`, given the classifier's `probabilities` of that."""
        page = self.page
        is_noise = (
            noise.find_template_text(page)
            | noise.find_comments(page, self.headline, self.genre)
            | noise.find_inserts(page)
        )
        scores = probabilities if is_noise.all() else np.where(is_noise, -1, probabilities)
        is_headline = page.flag_blocks([self.headline] if self.headline else [])
        has_text = scores.max(initial=0, where=~is_headline) > _MIN_TEXT_SCORE
        is_kept = scores >= _find_threshold(scores.clip(0) * ~(is_headline & has_text), page.sizes)
        if target == "content":
            is_kept |= is_headline
            is_kept |= self._find_data(is_kept) & ~is_noise
        if self.site_type in LINK_LIST_TYPES:
            is_kept |= fields.find_inner_runs(page, is_kept)
        if self.genre != "thread":  # posts quote each other
            is_kept &= ~noise.find_copies(page, is_kept)
        is_kept = np.array(restore_structures(page, is_kept.tolist(), scores, target))
        if target == "body":
            is_kept &= ~noise.find_article_frame(page, self.headline, is_kept)
        labels: list[bool] = is_kept.tolist()
        return labels

    def _find_data(self, is_kept: Flags) -> Flags:
        """Return the posts, prices, facts and fields that belong with the `is_kept` runs."""
        page = self.page
        is_price = fields.find_price(page, self.headline)
        is_data = is_price | fields.find_facts(page, is_kept)
        if self.genre == "thread":
            is_data |= fields.find_same_path_runs(page, is_kept)
        elif self.genre in ("listing", "other"):
            is_data |= fields.find_priced_items(page, is_price)
        if self.profile.pages:
            is_data |= fields.find_item_fields(page, is_kept)
        is_text = self.genre in ("article", "other") and not is_price.any()
        if self.profile.is_record or (self.profile.is_template and not is_text):
            is_data |= fields.find_fields(page, is_kept | is_data, is_record=self.profile.is_record)
        return is_data


def _find_threshold(probabilities: Floats, sizes: Floats) -> float:
    """Return the threshold that maximizes the expected F1 of runs of `sizes`: half of that F1.

    It is near 0.5 on a clear page, and lower on one where no run is convincing.
    """
    order = np.argsort(-probabilities)
    expected_sizes = (probabilities * sizes)[order].cumsum()
    return float((expected_sizes / (sizes[order].cumsum() + expected_sizes[-1])).max())

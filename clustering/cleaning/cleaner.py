"""The entry points of cleaning: a page in; its content and the labels of its blocks out."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Literal, get_args

from clustering.cleaning.block_keys import BlockKeys
from clustering.cleaning.block_labels import BlockLabel
from clustering.cleaning.classifier import BlockClassifier
from clustering.cleaning.comments import has_comments_hint
from clustering.cleaning.norms import PAPER_NORMS, SITE_TYPES, Norm, select_by_norms
from clustering.cleaning.profile_learning import learn_profile
from clustering.cleaning.profiles import Profile
from clustering.cleaning.result import Cleaned
from clustering.cleaning.selection import Decision, Selection, apply_decisions, complete_selection
from clustering.dom.layout import Block
from clustering.dom.parser import Element, parse_page, repair_tree
from clustering.dom.plain_text import join_runs
from clustering.errors import PagekinError
from clustering.pages import Page

Mark = Literal["keep", "cut"]
Method = Literal["default", "norms"]
Document = Page | str | bytes

_MARK_DECISIONS = {
    "keep": Decision(True, "content", "marked by you"),
    "cut": Decision(False, "chrome", "marked by you"),
}
_REQUESTED_COMMENTS = Decision(True, "comments", "asked for")
_COMMENT_NOISE = Decision(False, "chrome", "noise among the comments")
_EMPTY_PROFILE = Profile()


@dataclass(frozen=True)
class Cleaner:
    """Cleans the pages of one template or, with no `profile`, any page."""

    profile: Profile | None = None
    marks: Mapping[str, Mark] = field(default_factory=dict)  # by `BlockLabel.key`
    site_type: str = "ordinary"
    method: Method = "default"
    comments: bool = False  # keep readers' comments
    norm: Norm | None = None  # in place of the paper's for `site_type`

    def __post_init__(self) -> None:
        for value, choices in ((self.site_type, SITE_TYPES), (self.method, get_args(Method))):
            if value not in choices:
                raise PagekinError(f"{value!r} is not one of {', '.join(choices)}")

    def clean(self, document: Document, url: str = "") -> Cleaned:
        """Return the content of `document`, whose links are relative to `url`."""
        page = Page.from_document(document, url)
        return self.clean_tree(repair_tree(parse_page(page)), page.url)

    def classify_blocks(self, root: Element, url: str = "") -> list[BlockLabel]:
        """Return the labels of the blocks of the repaired tree `root`."""
        return self.clean_tree(root, url).blocks

    def clean_tree(self, root: Element, url: str = "") -> Cleaned:
        """Return the content of the repaired tree `root`, which is not modified."""
        profile, norm = self.profile or _EMPTY_PROFILE, self.norm or PAPER_NORMS[self.site_type]
        if self.method == "norms":
            selection = select_by_norms(root, norm, self.site_type)
        elif self.comments:
            classifier = BlockClassifier(
                replace(profile, closed_paths=frozenset()), self.site_type, norm
            )
            selection = _keep_comments(classifier.select_runs(root, url, "content"))
        else:
            selection = BlockClassifier(profile, self.site_type, norm).select_runs(
                root, url, "content"
            )
        if self.marks:
            selection = _apply_marks(selection, self.marks)
        note = "" if True in selection.is_kept else _explain_empty_result(selection)
        return Cleaned(root, url, selection, profile, self.site_type, note)


def _apply_marks(selection: Selection, marks: Mapping[str, Mark]) -> Selection:
    selection = complete_selection(selection)
    keys = BlockKeys(selection.layout).find_blocks(marks)
    return apply_decisions(selection, {b: _MARK_DECISIONS[marks[key]] for b, key in keys.items()})


def _keep_comments(selection: Selection) -> Selection:
    """Return `selection` with the blocks that are named as comments, less the noise in them."""

    def is_comment_block(block: Block) -> bool:
        return has_comments_hint(block) and not all(selection.is_kept[block.start : block.end])

    def is_noise(block: Block) -> bool:
        hint = block.markup.hint
        # In a comment, a <footer> has its author and date.
        has_hint = hint is not None and hint.category != "comments" and block.tag != "footer"
        return has_hint or block.markup.is_hidden or block.tag == "form"

    layout, decisions = selection.layout, {}
    for block in layout.iter_outermost(layout.blocks[0], is_comment_block):
        if not is_noise(block) and not (selection.headline and block.contains(selection.headline)):
            decisions[block] = _REQUESTED_COMMENTS
            decisions |= dict.fromkeys(layout.iter_outermost(block, is_noise), _COMMENT_NOISE)
    return apply_decisions(selection, decisions)


def _explain_empty_result(selection: Selection) -> str:
    if not selection.layout.runs:
        return "the page shows no text: it may be a redirect, a picture, or filled by JavaScript"
    if _MARK_DECISIONS["cut"] in selection.decisions.values():
        return "all that would be kept is in blocks that are marked to cut"
    return "every block with text has a count above the norm"


def clean(
    document: Document,
    url: str = "",
    *,
    kin: Iterable[Document] = (),
    site_type: str = "ordinary",
    method: Method = "default",
    comments: bool = False,
) -> Cleaned:
    """Return the content of `document`. `kin` are other pages of its template, if there are any.

    >>> page = clean("<nav><a href='/'>Home</a></nav><h1>Kale</h1><p>Sow it in <b>May</b>.</p>")
    >>> page.title, page.markdown
    ('Kale', '# Kale\\n\\nSow it in **May**.')
    """
    page, reference_pages = Page.from_document(document, url), list(kin)
    profile = learn_profile([page, *reference_pages]) if reference_pages else None
    return Cleaner(profile, {}, site_type, method, comments).clean(page)


def extract_article_body(root: Element, url: str = "", profile: Profile | None = None) -> str:
    """Return the text of the article in `root`, without its headline, byline or captions.

    `root` is not modified. `profile` is that of the page's cluster, if it is in one.
    """
    selection = BlockClassifier(profile or _EMPTY_PROFILE).select_runs(root, url, "body")
    return join_runs(compress(selection.layout.runs, selection.is_kept))

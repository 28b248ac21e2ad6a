"""What the pages of one template have in common."""

from dataclasses import dataclass, field

from clustering.dom.layout import Block, Layout, Run, hash_bytes

# Stored profiles are learned again when this changes.
PROFILE_VERSION = 11
# The value of `Profile.headline` for a template that has no headline.
NO_HEADLINE = 0

# With less unique text than this, a page is a copy of its reference pages, and they tell nothing.
_MIN_UNIQUE_SIZE = 20
_LINK_RUN_FRACTION = 0.85


@dataclass(frozen=True)
class Votes:
    """The labels that the classifier gave on nearly all sampled pages."""

    labels: dict[int, bool] = field(default_factory=dict)  # by `compute_vote_key`
    content_paths: frozenset[int] = frozenset()  # blocks whose unique text was nearly all kept


@dataclass(frozen=True)
class Profile:
    """Texts and images are identified by their hashes, and blocks by their paths."""

    pages: int = 0  # how many it was learned from
    constant: frozenset[int] = frozenset()  # the template's own texts and images
    stale: frozenset[int] = frozenset()  # paths whose text is mostly on other pages too
    is_template: bool = False  # its pages have one template, and are not a whole site
    is_product: bool = False  # most pages declare a product
    is_record: bool = False  # most pages have fields and no rich text
    headline: int | None = None  # its path; None if the pages do not agree
    closed_paths: frozenset[int] = frozenset()  # noise on every page, and so not even read
    content_votes: Votes = field(default_factory=Votes)
    body_votes: Votes = field(default_factory=Votes)


def hash_run(run: Run) -> int:
    """Return a hash of `run` with its block's step, so a headline differs from links to it."""
    return hash_bytes(run.block.markup.step + run.text.encode())


def hash_media(block: Block) -> int:
    """Return a hash of the media URLs in `block`, less the relative part that varies by page."""
    names = (
        (image.get("data-src") or image.get("src", "")).rpartition("../")[2]
        for image in block.element.iter("img", "iframe", "video", "source", "embed")
    )
    return hash_bytes(" ".join(names).encode())


def find_constant_runs(layout: Layout, profile: Profile) -> list[bool]:
    """Return, for each run of `layout`, whether `profile` has it as the template's own text."""
    if constant := profile.constant:
        flags = [hash_run(run) in constant for run in layout.runs]
        pairs = zip(layout.runs, flags, strict=True)
        if sum(run.size for run, is_constant in pairs if not is_constant) >= _MIN_UNIQUE_SIZE:
            return flags
    return [False] * len(layout.runs)


def is_link_run(run: Run) -> bool:
    """Return whether nearly all of `run` is the text of links."""
    return run.link_size > _LINK_RUN_FRACTION * run.size


def compute_vote_key(run: Run, is_constant: bool) -> int:
    """Return a key that `run` shares with the runs that play its role on other pages."""
    block = run.block
    if is_constant:
        return hash_bytes(run.text.encode(), block.path)
    return block.path ^ is_link_run(run) ^ (block.markup.is_hidden << 1)

"""The structural features that tell a thread from a listing or from an article with comments."""

import math

from clustering.schemas.definitions import Features
from clustering.schemas.page import HEADING_TAGS, IndexedPage, Node
from clustering.schemas.types.forum_thread.bodies import score_groups
from clustering.schemas.types.forum_thread.groups import compute_fraction, group_nodes
from clustering.schemas.types.forum_thread.page import build_forum_pages

# Detection runs on every page, so it scores fewer groups than induction does.
_MAX_GROUP_COUNT = 12
_MIN_BODY_LENGTH = 40
_MAX_USER_NAME_WORD_COUNT = 3
_OPENING_DISTANCE_SCALE = 500  # characters at which the feature falls to 1/e


def _follows_linked_heading(page: IndexedPage, body: Node, previous_index: int) -> bool:
    """Return whether a heading that links to another page introduces `body`, as in a listing."""
    nodes = page.nodes[previous_index + 1 : body.index]
    heading = next((node for node in reversed(nodes) if node.tag in HEADING_TAGS), None)
    return (
        heading is not None
        and heading.has_teaser
        and len(page.get_text(heading).split()) > _MAX_USER_NAME_WORD_COUNT
    )


def compute_thread_features(page: IndexedPage) -> Features:
    """Return how much of `page` is repeated text with its own date and user."""
    (forum_page,) = forum_pages = build_forum_pages([page])
    if not forum_page.timestamps or not forum_page.user_nodes:
        return {}
    groups = score_groups(group_nodes([page], _MIN_BODY_LENGTH), forum_pages, _MAX_GROUP_COUNT)
    if not groups:
        return {}
    (bodies,), features = groups[0].nodes_by_page, groups[0].features
    previous_indexes = dict(zip(bodies, [0, *(body.last_index for body in bodies)], strict=False))
    teaser_fraction = compute_fraction(
        bodies, lambda body: _follows_linked_heading(page, body, previous_indexes[body])
    )
    post_fraction = min(features["has_date"], features["has_user"]) * (1 - teaser_fraction)
    post_length = sum(map(forum_page.get_original_length, bodies))
    # An article stands between the title and the first comment.
    first_runs = (forum_page.get_run_range(node).start for node in (page.title, bodies[0]))
    title_offset, post_offset = (forum_page.original_lengths[index] for index in first_runs)
    is_opening = math.exp(-max(0, post_offset - title_offset) / _OPENING_DISTANCE_SCALE)
    has_replies = len(bodies) > 1
    return {
        "has_posts": post_fraction,
        "has_replies": post_fraction * has_replies,
        "posts_start_at_title": post_fraction * has_replies * is_opening,
        "post_text_fraction": post_fraction
        * has_replies
        * post_length
        / (forum_page.original_lengths[-1] + 1),
        "post_count": post_fraction * math.log(len(bodies)) / 2,
    }

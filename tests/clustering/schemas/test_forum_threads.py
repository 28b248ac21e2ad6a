"""Threads in the markup styles of forum software. Every page is generated here."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from random import Random

import pytest

from clustering.dom.parser import parse_page
from clustering.pages import Page
from clustering.runtime.document import Document
from clustering.runtime.items import extract_standard_item
from clustering.schemas.mapping import induce_mapping
from clustering.schemas.page import IndexedPage
from clustering.schemas.types.forum_thread import FORUM_THREAD
from clustering.wrappers.model import to_spec

WORDS = "soil seed water frost root leaf tray compost mulch prune bloom graft shade stem".split()  # noqa: SIM905
USERS = ["alder", "Birch_77", "Cedar Holm", "dogwood", "Elm", "fir.tree", "Ginkgo"]
RANKS = ["Gardener", "Sprout", "Gardener"]
POST_COUNTS = [3, 1, 5, 2, 4, 6, 2, 3]

# For each style: the markup around all posts, and that of one post.
LAYOUTS = {
    "cards": (
        "<h1>{topic}</h1>{posts}",
        """<article id="post-{id}"><div class="profile"><a class="username" href="/u/{user_id}">
        {user}</a><div class="rank">{rank}</div><dl><dt>Joined</dt><dd>3 May 200{user_id}</dd></dl>
        </div><div><time datetime="{date:%Y-%m-%dT%H:%M}">2 days ago</time><div class="body">{text}
        <div class="signature">Signed by user number {user_id}, who grows kale</div></div>
        <a href="/reply">Reply</a></div></article>""",
    ),
    "sibling_rows": (
        '<span class="nav">{topic}</span><table>{posts}</table>',
        """<tr><td><span class="name"><a name="{id}"></a><b>{user}</b></span></td>
        <td><span class="small">Verfasst am: {date:%d.%m.%Y, %H:%M}</span></td></tr>
        <tr><td><span class="small">{rank}<br>Anmeldedatum: 03.05.200{user_id}</span></td>
        <td><span class="postbody">{text}<br>_________________<br>Gruß, {user}</span></td></tr>
        <tr><td><a href="profile.php?u={user_id}"><img alt="Profil"></a></td></tr>""",
    ),
    "classless_tables": (
        "<h2>{topic}</h2>{posts}",
        """<a name="{id}"></a><table><tr><td><b>{user}</b><br><small>{rank}</small></td>
        <td><small>{date:%Y-%m-%d %H:%M}</small><hr><font>{text}</font></td></tr></table>""",
    ),
    "archive": (
        "<p>View full version: <a href='/t'>{topic}</a></p>{posts}",
        """<div class="post" id="p{id}"><div class="posttop"><div class="username">{user}</div>
        <div class="date">{date:%m-%d-%Y, %I:%M %p}</div></div><div class="posttext">{text}</div>
        </div>""",
    ),
    "author_below": (
        "<h1>{topic}</h1>{posts}",
        """<div class="c" id="comment-{id}"><div class="t"><p>{text}</p></div><div class="f">by
        <a href="/people/{user_id}">{user}</a> on {date:%B %d, %Y %H:%M}</div></div>""",
    ),
    "author_and_date_in_one_line": (
        "<h1>{topic}</h1>{posts}",
        """<div id="msg{id}"><p class="hd">Posted by {user} on {date:%d %b %Y %H:%M}</p>
        <div class="txt">{text}</div></div>""",
    ),
    "chinese": (
        '<h1 class="ts">{topic}</h1>{posts}',
        """<div id="post_{id}"><table><tr><td class="pls"><div class="authi">
        <a href="space-uid-{user_id}.html" class="xw1">{user}</a></div><em>{rank}</em></td>
        <td class="plc"><div class="authi"><em>发表于 {date:%Y-%m-%d %H:%M}</em>
        <a href="/only">只看该作者</a></div><table><tr><td class="t_f">{text}</td></tr></table></td>
        </tr></table></div>""",
    ),
    # The unclosed element nests each reply in the previous post.
    "nested_replies": (
        "<h1>{topic}</h1>{posts}",
        """<div class="thing" id="c_{id}"><p class="tagline"><a href="/user/{user_id}">{user}</a>
        <span title="{date:%Y-%m-%d %H:%M}">3 hours ago</span></p><div class="md">{text}</div>""",
    ),
}
OPENING_POST = """<div class="node" id="post-{id}"><span class="started">Started by
<a href="/u/{user_id}">{user}</a>, {date:%d %b %Y %H:%M}</span>
<div class="question">{text}</div></div>"""


@dataclass(frozen=True)
class Thread:
    document: Document
    topic: str
    posts: list[dict]


def build_thread(index, layout_name, opening_post=None):
    random = Random(index)
    frame, post_markup = LAYOUTS[layout_name]
    topic = " ".join(random.sample(WORDS, 5)).capitalize()
    posts, fragments = [], []
    for position in range(POST_COUNTS[index]):
        user_id = (index + 3 * position) % len(USERS)
        values = {
            "id": 100 * index + position + 500,
            "user": USERS[user_id],
            "user_id": user_id,
            "rank": RANKS[user_id % len(RANKS)],
            "date": datetime(2021, 3, 14 + index, 9, 30) + timedelta(hours=position),
            "text": " ".join(random.choices(WORDS, k=random.randint(8, 60))),
        }
        fragments.append(
            (post_markup if position else opening_post or post_markup).format(**values)
        )
        posts.append(
            {
                "postId": str(values["id"]),
                "text": values["text"],
                "author": {"name": values["user"]},
                "datePublished": values["date"].isoformat(),
            }
        )
    html = f"""<title>Allotment Talk :: {topic}</title><div id="top"><a href="/">Allotment Talk</a>
    <a href="/login">Log in</a></div>{frame.format(topic=topic, posts="".join(fragments))}
    <div id="foot">All times are UTC. Please read the rules before you write here.</div>"""
    url = f"https://talk.example/viewtopic.php?t={index + 70}"
    return Thread(Document(parse_page(Page.from_document(html, url)), url), topic, posts)


def extract_items(sample, documents):
    mapping, _ = induce_mapping(FORUM_THREAD, [IndexedPage(thread.document) for thread in sample])
    return [extract_standard_item(to_spec(mapping), document) for document in documents]


def get_posts(item):
    """Return the posts of `item`, with seconds in every date, and without their URL."""
    assert {post["url"] for post in item["posts"]} == {item["url"]}
    return [
        {name: value for name, value in post.items() if name != "url"}
        | {"datePublished": datetime.fromisoformat(post["datePublished"]).isoformat()}
        for post in item["posts"]
    ]


@pytest.mark.parametrize("layout_name", LAYOUTS)
def test_cluster_mapping_reads_unseen_threads(layout_name):
    threads = [build_thread(index, layout_name) for index in range(len(POST_COUNTS))]
    items = extract_items(threads[:5], [thread.document for thread in threads])
    assert list(map(get_posts, items)) == [thread.posts for thread in threads]
    assert [item["topic"]["name"] for item in items] == [thread.topic for thread in threads]
    assert items[0]["threadId"] == "70"


@pytest.mark.parametrize("layout_name", LAYOUTS)
@pytest.mark.parametrize("index", [0, 1])
def test_lone_page_gives_its_posts(layout_name, index):
    thread = build_thread(index, layout_name)
    (item,) = extract_items([thread], [thread.document])
    assert get_posts(item) == thread.posts


@pytest.mark.parametrize("sample_size", [1, 5])
def test_opening_post_with_its_own_markup_comes_first(sample_size):
    threads = [build_thread(index, "cards", OPENING_POST) for index in range(sample_size)]
    items = extract_items(threads, [thread.document for thread in threads])
    assert list(map(get_posts, items)) == [thread.posts for thread in threads]


def test_guest_without_profile_link_is_read_although_no_sample_has_one():
    threads = [build_thread(index, "author_below") for index in range(6)]
    link = threads[5].document.select('//div[@class="f"]/a')[1]
    link.getparent().text, link.text = "by a passer-by (guest)", ""
    link.tag = "wbr"
    (item,) = extract_items(threads[:5], [Document(threads[5].document.root)])
    assert item["posts"][1]["author"] == {"name": "a passer-by"}


def test_page_without_posts_gives_no_item():
    document = Document(parse_page(Page.from_document("<h1>Rules</h1><p>Be kind to others.</p>")))
    assert extract_items([Thread(document, "", [])], [document]) == [None]

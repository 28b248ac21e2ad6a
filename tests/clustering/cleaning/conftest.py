import random

import pytest

WORDS = "river stone lantern meadow copper harbour winter orchard signal thread marble garden"


@pytest.fixture(scope="session")
def make_paragraph():
    """Return a function that generates a different paragraph for each seed."""

    def generate(seed, word_count=45):
        generator = random.Random(str(seed))
        return " ".join(generator.choices(WORDS.split(), k=word_count)).capitalize() + "."

    return generate


@pytest.fixture(scope="session")
def make_page():
    """Return a function that adds a menu and a footer, with meaningless names, to some content."""

    def generate(title, content):
        menu = "".join(f"<li><a href=/s{n}>Menu {n}</a>" for n in range(8))
        return (
            f"<title>{title} | The Post</title><div class=a><ul>{menu}</ul></div>"
            f"<div class=b>{content}</div><div class=c>All rights reserved</div>"
        )

    return generate


@pytest.fixture(scope="session")
def make_article(make_paragraph, make_page):
    """Return a function that puts fragments inside and after an article of three paragraphs."""

    def generate(inside="", after=""):
        first, second, third = (f"<p>{make_paragraph(seed)}</p>" for seed in (1, 2, 3))
        text = f"<div class=t>{first}{inside}{second}{third}</div>"
        return make_page("Floods", f"<h1>Floods</h1>{text}{after}")

    return generate

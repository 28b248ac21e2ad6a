"""The demo site's products, guides and forum topics, identical on every run."""

import re
import tomllib
from dataclasses import dataclass
from datetime import date, timedelta
from importlib.resources import files
from random import Random
from typing import Any

_OPENING_DAY = date(2025, 2, 3)
_SALE_PROBABILITY = 0.25
_SOLD_OUT_PROBABILITY = 0.12
_FIGURE_PROBABILITY = 0.5
_CHECKLIST_PROBABILITY = 0.35
_SOLVED_PROBABILITY = 0.4


def slugify(name: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", name.lower()))


@dataclass(frozen=True)
class Crop:
    name: str
    category: str
    latin: str
    sow: str
    days: int
    spacing: int
    sowing: str
    care: str
    harvest: str
    trouble: str
    remedy: str
    varieties: dict[str, str]

    def format_phrase(self, phrase: str, variety: str = "") -> str:
        first, second = self.varieties
        noun = self.name.lower().replace("french", "French")
        return phrase.format(**vars(self), noun=noun, first=first, second=second, variety=variety)


@dataclass(frozen=True)
class Post:
    handle: str
    day: date
    text: str


@dataclass(frozen=True)
class Product:
    path: str
    name: str
    crop: Crop
    summary: str
    sku: str
    price: float
    old_price: float | None
    stock: int
    seeds: int
    reviews: list[tuple[int, Post]]  # with their stars


@dataclass(frozen=True)
class Guide:
    path: str
    title: str
    crop: Crop
    day: date
    opening: str
    closing: str
    has_figure: bool
    has_checklist: bool


@dataclass(frozen=True)
class Topic:
    path: str
    title: str
    posts: list[Post]
    views: int
    solved: bool


@dataclass(frozen=True)
class Board:
    name: str
    about: str
    topics: list[Topic]


@dataclass(frozen=True)
class Content:
    products: list[Product]
    guides: list[Guide]
    boards: list[Board]


def generate_content() -> Content:
    crops = [Crop(name, **facts) for name, facts in _read_toml("crops.toml").items()]
    phrases = _read_toml("phrases.toml")
    return Content(
        products=[
            _generate_product(crop, name, phrases) for crop in crops for name in crop.varieties
        ],
        guides=sorted(
            (_generate_guide(crop, phrases) for crop in crops),
            key=lambda guide: guide.day,
            reverse=True,
        ),
        boards=[
            Board(
                board["name"],
                board["about"],
                [
                    _generate_topic(100 * (index + 1) + number, crop, board, phrases)
                    for number, crop in enumerate(crops[index % 2 :: 2])
                ],
            )
            for index, board in enumerate(phrases["boards"])
        ],
    )


def _read_toml(name: str) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath(name).read_text("utf-8"))


def _choose_date(rng: Random) -> date:
    return _OPENING_DAY + timedelta(rng.randrange(240))


def _generate_product(crop: Crop, variety: str, phrases: dict[str, Any]) -> Product:
    rng = Random(variety)
    name = f"{crop.name} ‘{variety}’"
    price = rng.randrange(145, 425, 10) / 100
    texts = rng.sample(phrases["reviews"], rng.choice([0, 0, 1, 2, 3]))
    handles = rng.sample(phrases["handles"], len(texts))
    return Product(
        path=f"/seeds/{slugify(name)}",
        name=name,
        crop=crop,
        summary=crop.varieties[variety],
        sku=f"WS-{rng.randrange(10_000, 100_000)}",
        price=price,
        old_price=price + 0.6 if rng.random() < _SALE_PROBABILITY else None,
        stock=0 if rng.random() < _SOLD_OUT_PROBABILITY else rng.randrange(4, 180),
        seeds=rng.choice([20, 40, 75, 150, 300]),
        reviews=[
            (
                rng.choice([3, 4, 5, 5]),
                Post(handle, _choose_date(rng), crop.format_phrase(text, variety)),
            )
            for handle, text in zip(handles, texts, strict=True)
        ],
    )


def _generate_guide(crop: Crop, phrases: dict[str, Any]) -> Guide:
    rng = Random(crop.name)
    title, day = crop.format_phrase(rng.choice(phrases["guide_titles"])), _choose_date(rng)
    return Guide(
        path=f"/journal/{day:%Y/%m}/{slugify(title)}",
        title=title,
        crop=crop,
        day=day,
        opening=crop.format_phrase(rng.choice(phrases["openings"])),
        closing=crop.format_phrase(rng.choice(phrases["closings"])),
        has_figure=rng.random() < _FIGURE_PROBABILITY,
        has_checklist=rng.random() < _CHECKLIST_PROBABILITY,
    )


def _generate_topic(
    number: int, crop: Crop, board: dict[str, str], phrases: dict[str, Any]
) -> Topic:
    rng = Random(number)
    answers = [getattr(crop, board["advice"]), *rng.sample(phrases["answers"], number % 4)]
    handles = rng.sample(phrases["handles"], len(answers) + 1)
    messages = list(zip(handles, [board["question"], *answers], strict=True))
    solved = rng.random() < _SOLVED_PROBABILITY
    if solved:
        messages.append((handles[0], rng.choice(phrases["thanks"])))
    title, day = crop.format_phrase(board["title"]), _choose_date(rng)
    return Topic(
        path=f"/forum/topic/{number}-{slugify(title)}",
        title=title,
        posts=[
            Post(handle, day + timedelta(offset), crop.format_phrase(text))
            for offset, (handle, text) in enumerate(messages)
        ],
        views=rng.randrange(30, 900),
        solved=solved,
    )

"""Make the attributes of a finished item agree with each other, in place."""

import re
from typing import Any

from clustering.runtime.offers import normalize_product

_STEP_NUMBER = re.compile(r"(?i)^(?:(?:step|schritt|étape|paso|шаг) ?\d+[.:]?|\d+[.)](?!\d))\s*")


def normalize_recipe(recipe: dict[str, Any]) -> None:
    """Give `recipe` one string for each step, without its number, and no subheading ingredient."""
    lines = (line for text in recipe.get("recipeInstructions", ()) for line in text.split("\n"))
    ingredients = recipe.get("recipeIngredient", ())
    lists = {
        "recipeIngredient": [text for text in ingredients if not text.endswith(":")],
        "recipeInstructions": [step for line in lines if (step := _STEP_NUMBER.sub("", line))],
    }
    for name, values in lists.items():
        if values:
            recipe[name] = values
        else:
            recipe.pop(name, None)


def normalize_real_estate(listing: dict[str, Any]) -> None:
    """Remove a currency without a price, and a rental period of a sale."""
    normalize_product(listing)
    if "price" not in listing or listing.get("tradeType") == "BuyAction":
        listing.pop("rentalPeriod", None)


def normalize_product_list(listing: dict[str, Any]) -> None:
    """Normalize the offer of each row, and keep the first row of each URL."""
    rows: dict[str, dict[str, Any]] = {}
    for row in listing["products"]:
        normalize_product(row)
        rows.setdefault(row["url"], row)
    listing["products"] = list(rows.values())


def normalize_thread(thread: dict[str, Any]) -> None:
    """Give each post the URL of its page, which zyte-common-items requires."""
    for post in thread["posts"]:
        post.setdefault("url", thread["url"])

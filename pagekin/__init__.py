"""Standard items from a URL, an archive, a store or one page's HTML. See docs/python.md."""

from clustering.errors import PagekinError
from clustering.schemas.typed_items import (
    Article,
    ArticleList,
    Event,
    ForumThread,
    Item,
    JobPosting,
    Product,
    ProductList,
    RealEstate,
    Recipe,
)
from pagekin.items import extract_item, read_dataframe, read_items

__all__ = [
    "Article",
    "ArticleList",
    "Event",
    "ForumThread",
    "Item",
    "JobPosting",
    "PagekinError",
    "Product",
    "ProductList",
    "RealEstate",
    "Recipe",
    "extract_item",
    "read_dataframe",
    "read_items",
]

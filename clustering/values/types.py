"""The types of extracted values."""

from typing import Literal

FieldType = Literal["text", "number", "price", "date", "url", "image", "rich_text"]

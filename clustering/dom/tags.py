"""Sets of HTML tags, by the way that a browser lays them out."""

HEADING_TAGS = frozenset(("h1", "h2", "h3", "h4", "h5", "h6"))
CELL_TAGS = frozenset(("td", "th"))
LIST_TAGS = frozenset(("ul", "ol", "menu", "dir"))
# The paper's "objects".
OBJECT_TAGS = frozenset(("video", "iframe", "embed", "object"))
MEDIA_TAGS = OBJECT_TAGS | {"audio"}
# Tags that start a new line. Stored block keys depend on this set.
BLOCK_TAGS = (
    HEADING_TAGS
    | CELL_TAGS
    | LIST_TAGS
    | {"address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details"}
    | {"dialog", "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header"}
    | {"hgroup", "hr", "legend", "li", "main", "nav", "noscript", "p", "pre", "search", "section"}
    | {"summary", "table", "tr"}
)

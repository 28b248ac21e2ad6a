"""The base class of exported web-poet page objects."""

from functools import cached_property
from typing import Any

from web_poet import WebPage

from clustering.runtime.document import Document
from clustering.runtime.extractor import Extractor
from clustering.runtime.recognition import recognize_page


class TemplatePage(WebPage[dict[str, Any]]):
    @cached_property
    def _document(self) -> Document:
        return Document(self.selector.root, str(self.response.url))

    def _extract_value(self, **spec: Any) -> Any:
        extractor = Extractor({"fields": [spec | {"name": ""}]})
        return extractor.extract_fields(self._document)[""]

    def _extract_rows(self, **spec: Any) -> list[dict[str, Any]]:
        extractor = Extractor({"fields": [], "records": [spec | {"name": ""}]})
        return extractor.extract_records(self._document)[""]

    async def _extract_by_template(
        self, templates: list[dict[str, Any]], classes: dict[str, Any]
    ) -> dict[str, Any]:
        """Return the item of the page object in `classes` for the page's template, or `{}`."""
        template = recognize_page(templates, self._document)
        if template is None or template["cluster"] not in classes:
            return {}
        item: dict[str, Any] = await classes[template["cluster"]](response=self.response).to_item()
        return item

"""Ask the user before a request takes effect. The page repeats it with `confirmed` set."""

from flask import Response, jsonify, make_response

from crawler.review.rendering import render_fragment


class ConfirmationRequiredError(Exception):
    """The dialog `template` must be accepted first. Nothing has been stored."""

    def __init__(self, template: str, **context: object) -> None:
        super().__init__(template)
        self._template, self._context = template, context

    def build_response(self) -> Response:
        html = render_fragment(self._template, **self._context)
        return make_response(jsonify(confirmation=html), 409)

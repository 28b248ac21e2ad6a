"""Linear notation for superscripts, subscripts and MathML."""

import re
from itertools import islice

from lxml import etree

from clustering.dom.parser import Element
from clustering.runtime.text import normalize_whitespace

_SCRIPT_CHARACTERS = {
    "sup": dict(zip("0123456789+-−–=()ni", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾ⁿⁱ", strict=True)),
    "sub": dict(zip("0123456789+-−–=()", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎", strict=True)),
}
_SCRIPT_OPERATORS = {"sup": "^", "sub": "_"}
# Raised for looks alone: ordinal suffixes, trademarks, currency signs and bracketed references.
_DECORATIVE_SCRIPT = re.compile(r"st|nd|rd|th|er|re|ème|TM|SM|\[.*\]|\W*")
_ORDINAL_SUFFIXES = frozenset("eoaºª")
_MAX_SCRIPT_LENGTH = 24  # a longer one is small print
_MAX_TEXT_NODE_COUNT = 100

_TEX_TEMPLATES = {
    "mfrac": r"\frac{{{}}}{{{}}}",
    "mroot": r"\sqrt[{1}]{{{0}}}",
    "msup": "{}^{{{}}}",
    "mover": "{}^{{{}}}",
    "msub": "{}_{{{}}}",
    "munder": "{}_{{{}}}",
    "msubsup": "{}_{{{}}}^{{{}}}",
    "munderover": "{}_{{{}}}^{{{}}}",
}
_MAX_OPERAND_COUNT = 3
# A prefix, a separator and a suffix, for elements with any number of children.
_TEX_DELIMITERS = {
    "msqrt": (r"\sqrt{", "", "}"),
    "mfenced": ("(", ",", ")"),
    "mtable": (r"\begin{matrix}", r" \\ ", r"\end{matrix}"),
    "mtr": ("", " & ", ""),
}
_BASE_TAGS = frozenset(("msup", "msub", "msubsup"))
_UNRENDERED_MATH_TAGS = frozenset(("annotation", "annotation-xml", "mphantom"))


def format_script(element: Element, tag: str) -> str | None:
    """Return the text of a `sup` or `sub` element, marked so that it differs from its base.

    The result is None if the element needs no mark, and is to be read like any other.
    """
    raw_text = (
        "".join(islice(element.itertext(), _MAX_TEXT_NODE_COUNT))
        if len(element)
        else element.text or ""
    )
    text = normalize_whitespace(raw_text)
    is_long = len(text) > _MAX_SCRIPT_LENGTH or len(raw_text) >= _MAX_TEXT_NODE_COUNT
    if is_long or _is_decorative(element, text):
        return None
    characters = _SCRIPT_CHARACTERS[tag]
    if all(character in characters for character in text):
        marked = "".join(map(characters.__getitem__, text))
    else:
        marked = _SCRIPT_OPERATORS[tag] + (text if len(text) == 1 else f"({text})")
    return raw_text.replace(raw_text.strip(), marked)


def _is_decorative(element: Element, text: str) -> bool:
    if text in _ORDINAL_SUFFIXES:
        previous, parent = element.getprevious(), element.getparent()
        base = previous.tail if previous is not None else parent is not None and parent.text
        return element.tag == "sup" and bool(base) and str(base)[-1].isdigit()
    return text not in ("+", "-", "−", "–") and _DECORATIVE_SCRIPT.fullmatch(text) is not None


def format_math(math: Element) -> str:
    r"""Return the `math` element as TeX between dollar signs, from its annotation if it has one.

    >>> format_math(etree.fromstring("<math><mfrac><mn>3</mn><mi>x</mi></mfrac></math>"))
    '$\\frac{3}{x}$'
    """
    annotations = (
        annotation.text
        for annotation in math.iter("annotation")
        if "tex" in annotation.get("encoding", "").lower().replace("text", "")
    )
    tex = next(annotations, None) or _convert_to_tex(math) or math.get("alttext")
    return delimit_tex(tex, is_display=math.get("display") == "block")


def delimit_tex(tex: str | None, *, is_display: bool) -> str:
    """Return `tex` on one line between `$`, or between `$$` if `is_display`; "" if it is empty."""
    tex, delimiter = normalize_whitespace(tex), "$$" if is_display else "$"
    return tex and f"{delimiter}{tex}{delimiter}"


def _convert_to_tex(math: Element) -> str:
    converted: dict[Element, str] = {}
    for element in reversed(list(math.iter(etree.Element))):  # children before their parent
        operands = [converted.pop(child) for child in element.iterchildren(etree.Element)]
        converted[element] = _format_math_node(element, operands)
    return converted[math]


def _format_math_node(element: Element, operands: list[str]) -> str:
    tag = str(element.tag)
    if tag in _UNRENDERED_MATH_TAGS:
        return ""
    if not operands:
        return (element.text or "").strip()
    if tag in _BASE_TAGS and element[0].tag not in ("mi", "mn", "mo"):
        operands[0] = f"{{{operands[0]}}}"
    if tag in _TEX_TEMPLATES:
        return _TEX_TEMPLATES[tag].format(*operands, *[""] * _MAX_OPERAND_COUNT)
    prefix, separator, suffix = _TEX_DELIMITERS.get(tag, ("", "", ""))
    return prefix + separator.join(operands) + suffix

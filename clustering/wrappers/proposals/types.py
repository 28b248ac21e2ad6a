"""Fields and record groups that have values on the sample, but no selector or name yet."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from clustering.values.types import FieldType
from clustering.wrappers.alignment.continuations import Continuation
from clustering.wrappers.sample.nodes import Node
from clustering.wrappers.sample.steps import Step

PROPERTIES = "properties"  # the name of a group of key-value rows

# The values of each scope that has any. A scope is a page's root or, for a column, a row.
Values = Mapping[Node, tuple[str, ...]]


@dataclass(frozen=True, eq=False)
class FieldProposal:
    """A possible field or column."""

    values: Values
    nodes: Sequence[Node] = ()  # empty for a value from JSON
    attribute: str = ""  # "" for the nodes' text
    lazy_source: str = ""  # XPath from an image to a URL that takes precedence over its `src`
    inner_step: Step | None = None  # from `nodes` to the descendants that are read
    script_xpath: str = ""
    json_path: str = ""  # JMESPath into the scripts that `script_xpath` matches
    many: bool = False
    type: FieldType = "text"
    prefix: str = ""
    suffix: str = ""
    pattern: str = ""  # for a substring: a regular expression whose group is the value
    label: str = ""
    has_explicit_label: bool = False
    heading: str = ""  # a label that covers further values
    declared_name: str = ""  # its name in microdata or JSON
    is_title: bool = False
    is_composite: bool = False  # other proposals hold its parts
    is_in_record: bool = False  # a cell of a record group's first row
    continuation: Continuation | None = None  # for a column outside its record's first element
    alternatives: "tuple[FieldProposal, ...]" = ()  # its other markup, in other scopes
    fallbacks: "tuple[FieldProposal, ...]" = ()  # read only where its own selector has no value

    @cached_property
    def first_values(self) -> list[str]:
        return [values[0] for values in self.values.values()]

    @cached_property
    def distinct_count(self) -> int:
        return len(set(self.values.values()))

    @property
    def distinct_items(self) -> set[str]:
        return {item for values in self.values.values() for item in values}

    @property
    def is_visible(self) -> bool:
        """Whether it is text that the page displays."""
        return bool(self.nodes) and not self.attribute and self.nodes[0].tag != "title"


@dataclass(frozen=True, eq=False)
class GroupProposal:
    """A possible record group."""

    rows: Sequence[Node]
    columns: Sequence[FieldProposal]
    script_xpath: str = ""
    json_path: str = ""
    declared_name: str = ""

    @property
    def elements(self) -> list[Node]:
        """The rows, and the further elements of those that span siblings."""
        continuations = dict.fromkeys(column.continuation for column in self.columns)
        return [*self.rows, *(node for part in continuations if part for node in part.rows)]


@dataclass(frozen=True)
class Proposals:
    fields: Sequence[FieldProposal]
    groups: Sequence[GroupProposal]


@dataclass(frozen=True, eq=False)
class ScoredProposal:
    proposal: FieldProposal
    score: float
    index: int = 0  # its position among the proposals of its scope, which follow the page's order


@dataclass(frozen=True, eq=False)
class ScoredGroup:
    proposal: GroupProposal  # with only the selected columns
    columns: Sequence[ScoredProposal]
    score: float

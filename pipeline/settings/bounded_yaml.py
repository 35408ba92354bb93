"""YAML that stays small. A few lines of aliases can stand for a billion values, or for a list that holds itself."""

from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import yaml

from crawlrank.graphs.errors import InputError

MAX_BYTES = 4 << 20
MAX_VALUES = 50_000
MAX_DEPTH = 20
_ADVICE = "To name many inputs, use a folder or a glob"


def read_yaml(path: Path) -> tuple[Any, Any]:
    """The document's nodes, which know their lines, and its values. Both are None for an empty file."""
    try:
        with path.open("rb") as file:
            text = file.read(MAX_BYTES + 1)
        if len(text) > MAX_BYTES:
            line = text.count(b"\n", 0, MAX_BYTES) + 1
            raise InputError(f"{path}, line {line}: a config file may hold {MAX_BYTES >> 20} MiB at most. {_ADVICE}")
        loader = _Loader(text, path)
        document = loader.get_single_node()
        return document, None if document is None else loader.construct_document(document)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except yaml.MarkedYAMLError as error:
        where = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{path}{where}: not valid YAML: {error.problem}") from None
    except yaml.YAMLError as error:
        raise InputError(f"{path}: not valid YAML in UTF-8: {str(error).splitlines()[0]}") from None


class _Size(NamedTuple):
    """Of a node, with each alias in it written out."""

    values: int
    characters: int
    depth: int


class _Loader(yaml.BaseLoader):
    """Values stay text, as flags do: YAML's own rules would make a date of 2026-01-02, and 8 of 010."""

    def __init__(self, text: bytes, path: Path) -> None:
        super().__init__(text)
        self.path = path
        self.sizes: dict[yaml.Node, _Size] = {}  # of the nodes that are complete
        self.depth = 0  # of the node being read
        self.values = 0  # so far
        self.characters = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.peek_event()
        self._check(event, self.depth)
        self.depth += 1
        node: Any = super().compose_node(parent, index)
        self.depth -= 1
        if isinstance(event, yaml.AliasEvent):
            if node not in self.sizes:
                self._refuse(event, f"the alias *{event.anchor} stands inside the value that it names")
            self.values += self.sizes[node].values
            self.characters += self.sizes[node].characters
        else:
            self.sizes[node] = self._size_of(node)
            self.values += 1
            self.characters += len(node.value) if isinstance(node, yaml.ScalarNode) else 0
        self._check(event, self.depth + self.sizes[node].depth)
        return node

    def _size_of(self, node: Any) -> _Size:
        if isinstance(node, yaml.ScalarNode):
            return _Size(1, len(node.value), 0)
        children = node.value if isinstance(node, yaml.SequenceNode) else [each for pair in node.value for each in pair]
        sizes = [self.sizes[child] for child in children]
        return _Size(
            values=1 + sum(size.values for size in sizes),
            characters=sum(size.characters for size in sizes),
            depth=1 + max((size.depth for size in sizes), default=0),
        )

    def _check(self, event: Any, depth: int) -> None:
        if depth > MAX_DEPTH:
            self._refuse(event, f"values are nested more than {MAX_DEPTH} deep, and no setting takes that")
        if self.values > MAX_VALUES or self.characters > MAX_BYTES:
            limits = f"{MAX_VALUES:,} values and {MAX_BYTES >> 20} MiB"
            self._refuse(event, f"a config file may hold {limits} at most, with its aliases written out. {_ADVICE}")

    def _refuse(self, event: Any, reason: str) -> NoReturn:
        raise InputError(f"{self.path}, line {event.start_mark.line + 1}: {reason}")

"""A contract as YAML that a person would be glad to edit."""

from collections.abc import Mapping
from typing import Any

import yaml

from toolgen.sources.yaml12 import plain_value

_SHORT_LIST = 70


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


def _text(dumper: _Dumper, text: str) -> yaml.Node:
    style = None
    if not text.replace("\n", "").isprintable() or not _reads_as_text(text):
        style = '"'
    elif "\n" in text:
        style = "|"
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


def _reads_as_text(text: str) -> bool:
    """In YAML 1.2. The dumper quotes by itself what 1.1 would misread."""
    try:
        return isinstance(plain_value(text), str)
    except ValueError:
        return False


def _list(dumper: _Dumper, items: list[Any]) -> yaml.Node:
    flat = not any(isinstance(item, dict | list) for item in items)
    on_one_line = flat and len(repr(items)) <= _SHORT_LIST
    return dumper.represent_sequence("tag:yaml.org,2002:seq", items, on_one_line)


_Dumper.add_representer(str, _text)
_Dumper.add_representer(list, _list)


def yaml_text(document: dict[str, Any], review: Mapping[str, str] = {}) -> str:
    """`review` has comments, each for a key at the top whose value is one word."""
    text = yaml.dump(
        document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=80
    )
    for key, comment in review.items():
        line = f"\n{key}: {document[key]}"
        text = text.replace(line, f"{line}  # Review: {comment}", 1)
    return text

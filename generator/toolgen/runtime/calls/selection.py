"""Which tools `only` selects: by name, by glob or by `tag:NAME`."""

from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase

from ..core.wording import nearest, suggestion
from ..validation.catalog import Entry

_BY_TAG = "tag:"


def select(
    entries: Mapping[str, Entry], patterns: Iterable[str]
) -> tuple[tuple[str, ...], list[str]]:
    """The names, in the order of `entries`, and what is wrong with the selection."""
    matches = {pattern: _matching(entries, pattern) for pattern in patterns}
    chosen = {name for names in matches.values() for name in names}
    names = tuple(name for name in entries if name in chosen)
    faults = [_no_match(entries, p) for p in sorted(matches) if not matches[p]]
    families = {entries[name].family for name in names}
    for name in names:
        for alternatives in filter(families.isdisjoint, entries[name].needs):
            needed = " and ".join(f"`{family}`" for family in alternatives)
            which = "one of which" if len(alternatives) > 1 else "which"
            faults.append(f"`only` leaves out {needed}, {which} `{name}` needs first")
    return names, faults


def _matching(entries: Mapping[str, Entry], pattern: str) -> list[str]:
    if pattern in entries:
        return [pattern]
    if pattern.startswith(_BY_TAG):
        tag = pattern.removeprefix(_BY_TAG)
        return [name for name, entry in entries.items() if tag in entry.tags]
    return [name for name in entries if fnmatchcase(name, pattern)]


def _no_match(entries: Mapping[str, Entry], pattern: str) -> str:
    tags = sorted({_BY_TAG + tag for entry in entries.values() for tag in entry.tags})
    if pattern.startswith(_BY_TAG):
        hint = suggestion(pattern, tags) if tags else "None of them has `tags`."
    elif nearest(_BY_TAG + pattern, tags, likeness=1):
        hint = suggestion(_BY_TAG + pattern, tags)
    else:
        hint = suggestion(pattern, [*entries])
    return f"`only` names `{pattern}`, which matches no tool that is held here. {hint}"

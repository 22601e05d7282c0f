"""Cutting JSON data down to a size. Lists and long texts give way, ids and numbers never.

A size is the length of the compact JSON text.
"""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any

from ..core.jsontext import CONTAINERS, compact
from ..core.paths import Path, pointer
from ..core.wording import bounded, words_of

#: A text up to this long may be an id or a name, whatever its key is.
_LONGEST_WHOLE_TEXT = 256
#: With less room than this, a cut text would say nothing.
_LEAST_TEXT = 80
#: An item of a list is cut to no less than this in order to let in the next.
_ITEM_SHARE = 2000
_ID_WORDS = {
    *words_of("id ids uuid key keys cursor token etag url urls uri href link next")
}
_URL = re.compile(r"[a-z][a-z0-9+.-]{1,20}://\S{1,8000}")
_CUT = "… [truncated]"
_ANY = "*"


def size_of(data: Any) -> int:
    return len(compact(data))


def start_of(text: str, width: int) -> str:
    """The first `width` characters, less a last line or word that would be incomplete."""
    head = text[:width]
    earliest = max(width // 2, width - 500)
    for separators in ("\n", " \t", ",;|"):
        end = max(text.rfind(each, earliest, width + 1) for each in separators)
        if end > 0:
            return head[:end]
    return head


class Cutter:
    """Cuts one value, and keeps count of what it leaves out."""

    def __init__(self, room: int, id_keys: Collection[str]) -> None:
        """`id_keys` are known to hold ids, besides the keys whose names say so."""
        self._room, self._id_keys = room, id_keys
        #: By place and unit. In a place, `*` stands for any item of a list.
        self._lost: Counter[tuple[Path, str]] = Counter()
        self._had: Counter[tuple[Path, str]] = Counter()

    def cut(self, data: Any) -> Any:
        """At most `room` in size, or None if no part of `data` fits."""
        if self._can_cut(data, ()) and self._room >= _least_room(data):
            return self._fit(data, size_of(data), self._room, ())
        self._count((), "characters", size_of(data), kept=0)
        return None

    def losses(self) -> list[str]:
        """In words. The outermost come first, since they stand for the most."""
        return [
            f"{self._lost[place, unit]:,} of {self._had[place, unit]:,} {unit}"
            + (f" in {bounded(pointer(place), 60)}" if place else "")
            for place, unit in sorted(self._lost, key=lambda each: len(each[0]))
        ]

    def _fit(self, data: Any, size: int, room: int, place: Path) -> Any:
        if size <= room:
            return data
        if isinstance(data, str):
            return self._text(data, room, place)
        if isinstance(data, list):
            return self._list(data, room, place)
        return self._object(data, room, place)

    def _text(self, text: str, room: int, place: Path) -> str:
        width = room = room - size_of(_CUT)
        while (escaped := size_of(text[:width]) - 2) > room:
            width = width * room // escaped
        head = start_of(text, width)
        self._count(place, "characters", len(text), len(head))
        return head + _CUT

    def _list(self, items: list[Any], room: int, place: Path) -> list[Any]:
        """The first items, with no gap among them."""
        inner = (*place, _ANY)
        needs: dict[int, int] = {}
        spare = room - 1  # the brackets, less the comma that the last item lacks
        for index, item in enumerate(items):
            need = size_of(item)
            if need > _ITEM_SHARE:
                need = min(need, max(self._core(item, inner), _ITEM_SHARE))
            if not index and self._can_cut(item, inner) and spare > _least_room(item):
                need = min(need, spare - 1)
            if need >= spare:
                break
            needs[index] = need
            spare -= need + 1
        self._count(place, "items", len(items), len(needs))
        return [*self._share(items, needs, spare, place).values()]

    def _object(self, members: dict[str, Any], room: int, place: Path) -> Any:
        """Every key if that can be. If not, those that cannot be cut go in first."""
        needs = {key: self._core(held, (*place, key)) for key, held in members.items()}
        spare = room - 1
        if sum(map(_key_size, needs)) + sum(needs.values()) > spare:
            for key, held in members.items():
                if isinstance(held, dict):  # perhaps a map, which may lose keys too
                    needs[key] = min(needs[key], max(room // 4, 2))
        for key in sorted(members, key=lambda key: self._can_cut(members[key], (key,))):
            if (cost := _key_size(key) + needs[key]) <= spare:
                spare -= cost
            else:
                del needs[key]
        self._count(place, "keys", len(members), len(needs))
        return self._share(members, needs, spare, place)

    def _share(
        self, holder: Any, needs: Mapping[Any, int], spare: int, place: Path
    ) -> dict[Any, Any]:
        """Each part gets what it needs, and an equal share of what the smaller ones leave."""
        sizes = {step: size_of(holder[step]) for step in needs}
        parts = {step: holder[step] for step in needs}
        wanting = [step for step in needs if sizes[step] > needs[step]]
        wanting.sort(key=lambda step: sizes[step] - needs[step])
        for served, step in enumerate(wanting):
            room = needs[step] + spare // (len(wanting) - served)
            inner = (*place, _ANY if isinstance(step, int) else step)
            parts[step] = self._fit(holder[step], sizes[step], room, inner)
            spare -= size_of(parts[step]) - needs[step]
        return parts

    def _core(self, data: Any, place: Path) -> int:
        """The size with every key still there, but lists empty and long texts cut."""
        if not isinstance(data, dict):
            return _least_room(data) if self._can_cut(data, place) else size_of(data)
        core = 1 if data else 2
        for key, held in data.items():
            core += _key_size(key) + self._core(held, (*place, key))
            if core > self._room:  # by how much makes no difference
                break
        return core

    def _can_cut(self, data: Any, place: Path) -> bool:
        if not isinstance(data, str):
            return isinstance(data, CONTAINERS)
        if len(data) <= _LONGEST_WHOLE_TEXT or _URL.fullmatch(data):
            return False
        key = next((str(step) for step in reversed(place) if step != _ANY), "")
        return key not in self._id_keys and _ID_WORDS.isdisjoint(words_of(key)[-1:])

    def _count(self, place: Path, unit: str, had: int, kept: int) -> None:
        if kept < had:
            self._lost[place, unit] += had - kept
            self._had[place, unit] += had


def _least_room(data: Any) -> int:
    return _LEAST_TEXT if isinstance(data, str) else 2


def _key_size(key: str) -> int:
    """With its colon, and the comma or brace after its value."""
    return size_of(key) + 2

"""The values of an OpenAPI document, across its files, and what their `$ref`s reach."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path as FilePath
from typing import Any
from urllib.parse import unquote

from toolgen.findings import FindingError
from toolgen.runtime.core.paths import Path, split_pointer
from toolgen.runtime.core.wording import bounded
from toolgen.sources.documents import Document, SpecsFolder
from toolgen.sources.folder import SUFFIXES
from toolgen.sources.records import read_document

#: How YAML 1.1 spells true and false. The reader follows 1.2, where these are text.
FLAG_WORDS = {
    **dict.fromkeys(("true", "yes", "on"), True),
    **dict.fromkeys(("false", "no", "off"), False),
}


class InexpressibleError(Exception):
    """Why an operation cannot become a contract."""

    def __init__(self, reason: str, hint: str, rule: str = "inexpressible") -> None:
        super().__init__(reason)
        self.reason, self.hint, self.rule = reason, hint, rule


def _bad_ref(ref: str, fault: str, hint: str) -> InexpressibleError:
    return InexpressibleError(f"`{bounded(ref)}` {fault}", hint, "bad-ref")


class Files:
    """The document, and the JSON and YAML files in its folder and below."""

    def __init__(self, document: Document) -> None:
        path = FilePath(document.name).resolve()
        self._folder = SpecsFolder(path.parent)
        self.warnings = [*filter(None, [document.warning])]
        self.root = Element(document.value, path.name, (), self)
        self._read: dict[str, Element | InexpressibleError] = {path.name: self.root}

    def top_of(self, address: str, referrer: str) -> Element:
        name = posixpath.join(posixpath.dirname(referrer), unquote(address))
        name = posixpath.normpath(name)
        if ":" in address or name.startswith(("/", "../")):
            hint = "Nothing is fetched. Save that file beside the document, and refer to it."
            raise _bad_ref(address, "is outside the document's folder", hint)
        if name not in self._read:
            self._read[name] = self._load(name)
        if isinstance(top := self._read[name], InexpressibleError):
            raise top.with_traceback(None)
        return top

    def _load(self, name: str) -> Element | InexpressibleError:
        # What a file says reaches the model, so a document may not name `.env`.
        is_data = name.lower().endswith(SUFFIXES) and "/." not in f"/{name}"
        if not (is_data and self._folder.holds(name)):
            hint = "Name a JSON or YAML file that is not hidden, and no link out of the folder."
            return _bad_ref(name, "is not a file of the document's folder", hint)
        try:
            path = self._folder.root / name
            document = read_document(path, str(path), forgives=lambda _: True)
        except FindingError as error:
            fault = (
                f"cannot be read at line {error.finding.line}: {error.finding.message}"
            )
            return _bad_ref(name, fault, error.finding.hint)
        self.warnings += filter(None, [document.warning])
        return Element(document.value, name, (), self)


@dataclass(frozen=True, slots=True)
class Element:
    """A value, and where it was written. One that is absent has the value None."""

    value: Any = field(compare=False)
    file: str
    path: Path
    files: Files = field(compare=False, repr=False)

    def __bool__(self) -> bool:
        return self.value is not None

    def __getitem__(self, key: str) -> Element:
        """The member, with its `$ref` followed."""
        return self.written(key).resolved()

    def get(self, key: str) -> Any:
        return self.value.get(key) if isinstance(self.value, dict) else None

    def written(self, key: str) -> Element:
        """The member as it stands, since a schema can have keywords beside a `$ref`."""
        return self._below(key, self.get(key))

    def members(self) -> dict[str, Element]:
        held = self.value if isinstance(self.value, dict) else {}
        return {key: self._below(key, value) for key, value in held.items()}

    def items(self) -> list[Element]:
        held = self.value if isinstance(self.value, list) else []
        return [self._below(index, value) for index, value in enumerate(held)]

    def text(self, key: str) -> str:
        """Empty if there is none. No operation is lost over a text that cannot be found."""
        try:
            value = self[key].value
        except InexpressibleError:
            return ""
        return str(value) if type(value) in (str, int, float) else ""

    def flag(self, key: str) -> bool | None:
        return FLAG_WORDS.get(str(self.get(key)).lower())

    @property
    def is_in_root(self) -> bool:
        return self.file == self.files.root.file

    @property
    def is_reference(self) -> bool:
        return isinstance(self.get("$ref"), str)

    def resolved(self) -> Element:
        *_, last = self.chain()
        return last

    def chain(self) -> Iterator[Element]:
        """Itself, and each element that its `$ref` leads through."""
        element, seen = self, set()
        while element.is_reference:
            if element in seen:
                hint = "Point it at a definition."
                raise _bad_ref(element.get("$ref"), "leads back to itself", hint)
            seen.add(element)
            yield element
            element = element.target()
        yield element

    def target(self) -> Element:
        return self.reach(self.get("$ref"))

    def reach(self, ref: str) -> Element:
        """What `ref` means when it is written here."""
        address, _, fragment = ref.partition("#")
        if not fragment and (named := self.files.root.named_schema(address)):
            return named  # a bare name, as a discriminator and early Swagger have it
        steps = split_pointer(unquote(fragment))
        top = self.files.top_of(address or posixpath.basename(self.file), self.file)
        # A schema that was pasted in whole still counts `#/$defs/...` from its own top.
        starts = range(1 if address else len(self.path) + 1)
        for start in starts if steps or not fragment else ():
            if found := top._follow((*self.path[:start], *steps)):
                return found
        raise _bad_ref(ref, "leads nowhere", "Point it at a part of the document.")

    @property
    def schema_section(self) -> Element:
        """Of the root: where the named schemas are."""
        return self["definitions"] or self["components"]["schemas"]

    def named_schema(self, name: str) -> Element | None:
        is_name = name and "/" not in name and not name.lower().endswith(SUFFIXES)
        return self.schema_section.written(name) if is_name else None

    def _follow(self, steps: Path) -> Element:
        element = self
        for step in map(str, steps):
            if isinstance(element.value, list) and step.isdecimal() and len(step) < 9:
                held = element.value[int(step) : int(step) + 1] or [None]
                element = element._below(int(step), held[0])
            else:
                element = element.written(step)
        return element

    def _below(self, step: str | int, value: Any) -> Element:
        return Element(value, self.file, (*self.path, step), self.files)

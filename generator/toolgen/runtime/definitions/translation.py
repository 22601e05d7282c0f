"""Between a contract's arguments and the form in which a provider was shown them."""

from typing import Any

from ..core.jsontext import CONTAINERS, identity
from ..core.paths import pointer, split_pointer
from ..core.rejection import Problem, Rejection, reject
from ..core.wording import name
from ..schema.view import SchemaView


class Translator:
    """For one tool and provider: renamed properties, and null in place of absent."""

    def __init__(
        self, root: SchemaView, renamed: dict[str, str], asked_for_nulls: bool
    ) -> None:
        self._root = root
        self._renamed = renamed
        #: The contract's name for each of the provider's.
        self.originals = {safe: key for key, safe in renamed.items()}
        self._asked_for_nulls = asked_for_nulls

    def to_contract(self, view: SchemaView, value: Any) -> Any:
        """The value as the contract has it. Neither change counts as a repair."""
        if not (view.parts and value and isinstance(value, CONTAINERS)):
            return value
        if isinstance(value, list):
            items = view.any_item
            if items.types.isdisjoint(("object", "array")):
                return value
            return [item and self.to_contract(items, item) for item in value]
        branch = view
        if view.tag and (key := self._renamed.get(view.tag.key, view.tag.key)) in value:
            branch = view.tag.branches.get(identity(value[key]), view)
        restored = {}
        for key, member in value.items():
            original = self.originals.get(key, key)
            if original in value or original not in view.declared_keys:
                original = key
            if isinstance(member, CONTAINERS):
                restored[original] = self.to_contract(branch.member(original), member)
            elif member is not None or not self._means_absent(view, branch, original):
                restored[original] = member
        return restored

    def _means_absent(self, view: SchemaView, branch: SchemaView, key: str) -> bool:
        """Whether a null at `key` is there only because strict mode requires the key."""
        child = branch.declared_keys.get(key)
        optional = key in view.declared_keys and key not in branch.required
        takes_null = child is not None and child.is_valid(None)
        return self._asked_for_nulls and optional and not takes_null

    def rejection_for_model(self, rejection: Rejection) -> Rejection:
        """The rejection in the names that the model was given."""
        if not self._renamed:
            return rejection
        problems = [
            Problem(self._path_for_model(p.path), p.code, self.text_for_model(p.hint))
            for p in rejection.problems
        ]
        message = self.text_for_model(rejection.message)
        return reject(problems, message, rejection.retryable)

    def text_for_model(self, text: str) -> str:
        return with_provider_names(text, self._renamed)

    def _path_for_model(self, path: str) -> str:
        return pointer(
            self._renamed.get(step, step) if step in holder.declared_keys else step
            for holder, step in self._root.follow(split_pointer(path))
        )


def with_provider_names(text: str, renamed: dict[str, str]) -> str:
    """`text`, with each property name in backticks replaced by the provider's."""
    for key, safe in renamed.items():
        text = text.replace(name(key), name(safe))
    return text

"""Checking the `{names}` in the texts of a contract's preconditions."""

from toolgen.contracts.after import view_at
from toolgen.contracts.load import Spec
from toolgen.runtime.core.placeholders import placeholders
from toolgen.runtime.core.wording import nearest
from toolgen.sources.documents import Reporter

#: How much a name has to be like an argument's to be taken for a misspelling.
_SLIP = 0.85


def check_placeholders(spec: Spec, report: Reporter) -> None:
    """Warnings, since the model then reads the name and the rule still holds."""
    root = spec.input.schema.root
    keys = root.possible_properties
    for index, rule in enumerate(spec.contract.preconditions):
        for key, text in (("description", rule.description), ("hint", rule.hint)):
            for path in map(".".join, placeholders(text, keys)):
                reached = view_at(root, path)
                # A guard may give figures of its own, under any name that is no slip.
                is_figure = rule.guard and not nearest(path, keys, _SLIP)
                if isinstance(reached, str) and not (is_figure and "." not in path):
                    report.add(
                        spec.at("preconditions", index, key),
                        "unknown-placeholder",
                        f"`{{{path}}}` names no argument",
                        f"{reached} For literal braces, write `{{{{{path}}}}}`.",
                        "warning",
                    )

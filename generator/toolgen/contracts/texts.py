"""Checking the `{names}` in the texts of a contract's preconditions."""

from toolgen.contracts.load import Spec, view_at
from toolgen.runtime.core.placeholders import placeholders
from toolgen.sources.documents import Reporter


def check_placeholders(spec: Spec, report: Reporter) -> None:
    """Warnings, since the model then reads the name and the rule still holds."""
    root = spec.input.schema.root
    for index, rule in enumerate(spec.contract.preconditions):
        for key, text in (("description", rule.description), ("hint", rule.hint)):
            for path in map(".".join, placeholders(text, root.possible_properties)):
                reached = view_at(root, path)
                if isinstance(reached, str):
                    report.add(
                        spec.at("preconditions", index, key),
                        "unknown-placeholder",
                        f"`{{{path}}}` names no argument",
                        f"{reached} For literal braces, write `{{{{{path}}}}}`.",
                        "warning",
                    )

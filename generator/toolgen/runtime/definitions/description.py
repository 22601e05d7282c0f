"""The description that a model reads: whatever the contract enforces, in words."""

from collections.abc import Collection

from ..core.contract import Contract
from ..core.placeholders import with_names


def describe(contract: Contract, arguments: Collection[str]) -> str:
    paragraphs = [contract.description.strip()]
    if contract.notice:
        paragraphs.insert(0, contract.notice)
    if contract.use_when:
        paragraphs.append(f"Use when: {contract.use_when.strip()}")
    sections = {
        "Preconditions": [
            f"{rule.code}: {with_names(rule.description.strip(), arguments)}{_prerequisite(rule.after)}"
            for rule in contract.preconditions
        ],
        "Guarantees": [rule.description.strip() for rule in contract.postconditions],
        "Errors": [
            f"{error.code}: {error.message.strip()}" for error in contract.errors
        ],
    }
    for title, lines in sections.items():
        if lines:
            paragraphs.append("\n- ".join([f"{title}:", *lines]))
    if contract.idempotent and contract.effect != "read":
        paragraphs.append("Sending the same call again has no further effect.")
    if contract.effect == "destructive":
        paragraphs.append("This tool is destructive: each call needs approval.")
    return "\n\n".join(paragraphs)


def _prerequisite(after: str | None) -> str:
    return f" (Call {after} first.)" if after else ""

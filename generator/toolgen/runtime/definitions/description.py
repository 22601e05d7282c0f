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
    paragraphs.append(_caution(contract))
    return "\n\n".join(filter(None, paragraphs))


def _caution(contract: Contract) -> str:
    rule = ""
    if when := contract.approval_check:
        rule = f"a call needs approval if its arguments satisfy `{when.strip()}`."
    elif contract.approval_policy == "always":
        rule = "each call needs approval."
    if contract.effect == "destructive":
        return (
            f"This tool is destructive: {rule}" if rule else "This tool is destructive."
        )
    return rule[:1].upper() + rule[1:]


def _prerequisite(after: str | None) -> str:
    return f" (Call {after} first.)" if after else ""

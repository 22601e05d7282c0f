"""The description that a model reads: whatever the contract enforces, in words."""

from collections.abc import Collection

from ..core.contract import Contract, Precondition
from ..core.placeholders import with_names
from ..core.wording import names


def describe(
    contract: Contract, arguments: Collection[str], families: Collection[str] | None
) -> str:
    paragraphs = [contract.description.strip()]
    if contract.notice:
        paragraphs.insert(0, contract.notice)
    if contract.use_when:
        paragraphs.append(f"Use when: {contract.use_when.strip()}")
    sections = {
        "Preconditions": [
            f"{rule.code}: {with_names(rule.description.strip(), arguments)}{_first_step(contract, rule, families)}"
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


def _first_step(
    contract: Contract, rule: Precondition, families: Collection[str] | None
) -> str:
    others = [p.tool for p in rule.prerequisites if p.tool != contract.name]
    if others := [tool for tool in others if families is None or tool in families]:
        return f" (Call {' or '.join(dict.fromkeys(others))} first.)"
    if cursors := [argument for p in rule.prerequisites for argument in p.from_result]:
        return f" (Leave out {names(dict.fromkeys(cursors))} in the first call.)"
    return ""

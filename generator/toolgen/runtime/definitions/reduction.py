"""Reducing a lowered schema to its shape, for a server that drops every other keyword.

The shape is `type`, `description`, `enum`, `anyOf`, `properties`, `required` and `items`.
The lowering has put the constraints into words. Maps, tuples and references follow here.
"""

from ..core.wording import name, names
from ..schema.keywords import Node, local_ref
from ..schema.phrases import phrase


def reduce_to_shape(description: str, schema: Node) -> tuple[str, Node]:
    """A tool's description and schema. The words for the root and `$defs` join the first."""
    defs = schema.get("$defs", {})
    root = _reduced(schema, defs, "argument")
    paragraphs = [description, root.pop("description", "")]
    paragraphs += (
        f"The type {name(def_name)}: {_in_words(_reduced(held, defs))}"
        for def_name, held in defs.items()
    )
    return "\n\n".join(filter(None, paragraphs)), root


def _reduced(node: Node, defs: Node, key_noun: str = "key") -> Node:
    if len(node.get("anyOf", ())) == 1:  # a reference, wrapped to carry a description
        node = node["anyOf"][0] | {k: v for k, v in node.items() if k != "anyOf"}
    reduced: Node = {k: node[k] for k in ("type", "description", "enum") if k in node}
    sentences = []

    def say(subject: str, held: Node) -> None:
        sentences.append(f"{subject}: [{_in_words(_reduced(held, defs))}].")

    if (def_name := local_ref(node)) is not None:
        sentences.append(f"Has the type {name(def_name)}.")
        if "type" in defs[def_name]:
            reduced["type"] = defs[def_name]["type"]
    if "anyOf" in node:
        reduced["anyOf"] = [_reduced(branch, defs) for branch in node["anyOf"]]
    if "properties" in node:
        members = node["properties"].items()
        reduced["properties"] = {key: _reduced(held, defs) for key, held in members}
    if "required" in node:
        reduced["required"] = node["required"]

    for pattern, held in node.get("patternProperties", {}).items():
        say(f"Any {key_noun} {phrase('pattern', pattern)}", held)
    if (others := node.get("additionalProperties")) is False:
        sentences.append(_closing(node, key_noun))
    elif others:
        say(f"Any other {key_noun}", {} if others is True else others)

    if "prefixItems" in node:
        for position, held in enumerate(node["prefixItems"], 1):
            say(f"Item {position}", held)
        if node["items"]:
            say("Any later item", node["items"])
        reduced["items"] = {}  # by itself, it would speak of the first items too
    elif "items" in node:
        reduced["items"] = _reduced(node["items"], defs)

    if sentences:
        text = " ".join([reduced.get("description", ""), *sentences])
        reduced["description"] = text.lstrip()
    return reduced


def _closing(node: Node, key_noun: str) -> str:
    """Told only "no other arguments", a small model also leaves out the optional ones."""
    keys = [*node.get("properties", ())]
    if key_noun != "argument" or not keys or "patternProperties" in node:
        return f"No other {key_noun}s."
    subject = "argument is" if len(keys) == 1 else "arguments are"
    return f"The only {subject} {names(keys)}."


def _in_words(node: Node) -> str:
    """A reduced schema. Not as JSON, whose escapes would double with each nested map."""
    words: str = node.get("type", "")
    if "anyOf" in node:
        words = " or ".join(f"[{_in_words(branch)}]" for branch in node["anyOf"])
    elif "enum" in node:
        words = phrase("enum", node["enum"])
    elif node.get("items"):
        words += f" of [{_in_words(node['items'])}]"
    elif node.get("properties"):
        required = {*node.get("required", ())}
        words += " with " + ", ".join(
            f"{'required' if key in required else 'optional'} {name(key)} [{_in_words(held)}]"
            for key, held in node["properties"].items()
        )
    description: str = node.get("description", "")
    separator = " " if description.startswith("(") else ". "
    return separator.join(filter(None, (words, description))) or "any value"

"""Random edits to a schema, and random calls that are made without toolgen's sampler."""

import copy

from toolgen.runtime.schema.keywords import walk

TYPES = ["string", "integer", "number", "boolean", "array", "object", "null"]
SCALARS = ["", "a", "text", "Some text", "x" * 70, "name@example.com", "2030-01-31"]
SCALARS += [-7, 0, 1, 2, 50, 1001, 0.5, True, False, None]
LIMITS = {
    "string": {
        "minLength": [1, 5],
        "maxLength": [3, 64, 5000],
        "pattern": ["^[a-z]+$", "^.{0,20}$", "\\d"],
        "format": ["email", "date"],
        "enum": [["a", "text"]],
    },
    "integer": {"minimum": [0, 2], "maximum": [10, 1000], "multipleOf": [2]},
    "number": {"exclusiveMinimum": [0], "maximum": [0.75, 100], "multipleOf": [0.5]},
    "array": {"minItems": [1, 2], "maxItems": [1, 20], "uniqueItems": [True]},
    "object": {
        "minProperties": [1, 2],
        "maxProperties": [1, 3],
        "additionalProperties": [False, True, {"type": "string"}],
    },
}


def constrain(node, random):
    if limits := LIMITS.get(str(node.get("type"))):
        keyword = random.choice([*limits])
        node[keyword] = random.choice(limits[keyword])


def drop_keyword(node, random):
    if keywords := sorted(node.keys() - {"description", "title", "$defs", "$schema"}):
        del node[random.choice(keywords)]


def retype(node, random):
    if isinstance(node.get("type"), str):
        other = random.choice([name for name in TYPES if name != node["type"]])
        node["type"] = random.choice([other, [node["type"], other]])


def shift_bound(node, random):
    for keyword in node:
        if keyword[:3] in ("min", "max"):
            node[keyword] = max(0, node[keyword] + random.choice([-1, 1]))


def edit_list(node, random):
    for keyword, extra in (("enum", "extra"), ("anyOf", {"type": "boolean"})):
        if node.get(keyword) and random.random() < 0.3:
            node[keyword].append(extra)
            return
    for keyword in ("enum", "anyOf", "oneOf", "required"):
        if len(node.get(keyword, ())) > 1:
            node[keyword].pop(random.randrange(len(node[keyword])))
            return


def edit_properties(node, random):
    if not node.get("properties"):
        return
    key, choice = random.choice([*node["properties"]]), random.randrange(4)
    if choice == 0:
        node["required"] = [*dict.fromkeys([*node.get("required", ()), key])]
    elif choice == 1:
        del node["properties"][key]
        node["required"] = [name for name in node.get("required", ()) if name != key]
    else:
        node["properties"]["added"] = {"type": "integer"}
        node["required"] = node.get("required", []) + ["added"] * (choice == 2)


EDITS = [constrain, drop_keyword, retype, shift_bound, edit_list, edit_properties]


def mutated(schema, random):
    for _ in range(50):
        changed = copy.deepcopy(schema)
        nodes = [node for _, node in walk(changed)]
        random.choice(EDITS)(random.choice(nodes), random)
        if changed != schema:
            return changed
    return schema


def rewritten(schema):
    """The same meaning in other words: all reversed, and properties behind `$ref`s."""
    schema = copy.deepcopy(schema)
    for _, node in walk(schema):
        for keyword in node.keys() & {"enum", "required", "anyOf", "oneOf"}:
            node[keyword].reverse()
        if "properties" in node:
            node["properties"] = dict(reversed(node["properties"].items()))
    for number, (key, moved) in enumerate(schema.get("properties", {}).items()):
        schema.setdefault("$defs", {})[f"Moved{number}"] = moved
        schema["properties"][key] = {"$ref": f"#/$defs/Moved{number}"}
    return schema


def random_value(node, root, random, depth=0):
    """Often valid, and often at the edge of being so."""
    if not isinstance(node, dict) or depth > 8:
        return random.choice([*SCALARS, [], {}])
    if "$ref" in node:
        target = root["$defs"][node["$ref"].rpartition("/")[2]]
        return random_value(target, root, random, depth + 1)
    if listed := node.get("enum") or ([node["const"]] if "const" in node else []):
        return random.choice(listed)
    if branches := node.get("anyOf") or node.get("oneOf"):
        branch = random.choice(branches)
        rest = {k: v for k, v in node.items() if k not in ("anyOf", "oneOf")}
        return random_value(rest | branch, root, random, depth + 1)
    kind = node.get("type", TYPES)
    kind = kind if isinstance(kind, str) else random.choice(kind)
    if kind == "object":
        share = random.choice([0, 0.3, 0.9])
        members = {
            key: random_value(child, root, random, depth + 1)
            for key, child in node.get("properties", {}).items()
            if key in node.get("required", ()) or random.random() < share
        }
        if random.random() < 0.1:
            members["added"] = random.choice(SCALARS)
        return members
    if kind == "array":
        length = random.choice([0, 1, 1, 2, 3])
        items = node.get("items", True)
        return [random_value(items, root, random, depth + 1) for _ in range(length)]
    bounds = [node[keyword] for keyword in ("minimum", "maximum") if keyword in node]
    python = {"string": [str], "integer": [int], "number": [int, float]}
    wanted = python.get(kind, [bool] if kind == "boolean" else [type(None)])
    return random.choice([v for v in SCALARS if type(v) in wanted] + bounds * 3)

"""Seeded random schemas, and values that come close to satisfying them."""

KEYS = ["a", "b", "kind", "itemId", "from", "list", "title", "default", "x y"]
_SCALARS = [
    ({"type": "string"}, ["x", "1", "null", "true", "{}"]),
    ({"type": "string", "minLength": 2, "maxLength": 4}, ["ab", "1234", "a"]),
    ({"type": "string", "pattern": "^[a-z]+$"}, ["ab", "A1"]),
    ({"type": "string", "format": "date"}, ["2030-01-31", "2030-02-30"]),
    (
        {"type": "string", "format": "date-time"},
        [
            "2030-01-31T09:30:00Z",
            "2030-01-31T09:30:00.123456+02:00",
            "2030-01-31T09:30:00",
        ],
    ),
    ({"type": "string", "format": "uuid"}, ["123e4567-e89b-42d3-a456-426614174000"]),
    ({"type": "integer"}, [0, 7, 5.0, 2**60]),
    ({"type": "integer", "minimum": 1, "exclusiveMaximum": 9}, [1, 8, 9]),
    ({"type": "number", "maximum": 5}, [1, 2.5, 3.0, 6]),
    ({"type": "boolean"}, [True, False]),
    ({"type": "null"}, [None]),
    ({"type": ["string", "null"]}, ["null", None]),
    ({"type": ["integer", "string"]}, [1, "1"]),
    ({"enum": ["red", "Blue"]}, ["red", "Blue", "RED"]),
    ({"enum": [1, 2.5, True, None, "1"]}, [1, 1.0, 2.5, True, None, "1"]),
    ({"const": True}, [True]),
    ({}, [1.0, "x", None, [1, {"q": None}], {"q": 1}]),
]


class Generated:
    """A schema with a way to draw values that mostly fit it."""

    def __init__(self, schema, draw):
        self.schema, self.draw = schema, draw


def any_schema(rng, depth):
    makers = [_scalar] * 4 + [
        _array,
        object_schema,
        object_schema,
        _union,
        _tagged,
        _map,
        _merged,
    ]
    return rng.choice(makers if depth else [_scalar])(rng, depth - 1)


def _scalar(rng, depth):
    schema, values = rng.choice(_SCALARS)
    return Generated(dict(schema), lambda: rng.choice(values))


def _array(rng, depth):
    item = any_schema(rng, depth)
    extra = rng.choice(
        [{}, {}, {"minItems": 1}, {"maxItems": 2}, {"uniqueItems": True}]
    )
    schema = {"type": "array", "items": item.schema, **extra}
    return Generated(schema, lambda: [item.draw() for _ in range(rng.randrange(3))])


def _map(rng, depth):
    value = any_schema(rng, depth)
    schema = {"type": "object", "additionalProperties": value.schema}
    return Generated(schema, lambda: {key: value.draw() for key in rng.sample(KEYS, 2)})


def object_schema(rng, depth, keys=KEYS):
    members = {
        key: any_schema(rng, depth) for key in rng.sample(keys, rng.randint(1, 3))
    }
    required = [key for key in members if rng.random() < 0.5]
    schema = {
        "type": "object",
        "properties": {k: m.schema for k, m in members.items()},
        "required": required,
    }
    first, last = next(iter(members)), [*members][-1]
    extra = any_schema(rng, 0)
    rules = rng.choice(
        [{}] * 8
        + [
            {"additionalProperties": False},
            {"additionalProperties": extra.schema},
            {"unevaluatedProperties": False},
            {"patternProperties": {"^ex": extra.schema}},
            {"minProperties": 1, "maxProperties": 2},
            {"anyOf": [{"required": [first]}, {"required": [last]}]},
            {"dependentRequired": {first: [last]}},
            {
                "if": {"required": [first]},
                "then": {"properties": {"extra": extra.schema}},
            },
        ]
    )
    if rules.keys().isdisjoint({"if", "dependentRequired"}):
        for member in members.values():
            if rng.random() < 0.25 and member.schema in [s for s, _ in _SCALARS]:
                member.schema["default"] = next(
                    v[0] for s, v in _SCALARS if s == member.schema
                )

    def draw():
        value = {
            k: m.draw()
            for k, m in members.items()
            if k in required or rng.random() < 0.6
        }
        return value | ({"extra": extra.draw()} if rules and rng.random() < 0.3 else {})

    return Generated(schema | rules, draw)


def _union(rng, depth):
    branches = [any_schema(rng, depth) for _ in range(2)]
    return Generated(
        {"anyOf": [b.schema for b in branches]}, lambda: rng.choice(branches).draw()
    )


def _tagged(rng, depth):
    branches = {
        tag: object_schema(rng, depth)
        for tag in rng.choice([("on", "off"), (1, 2), (True, False)])
    }
    for tag, branch in branches.items():
        branch.schema["properties"]["tag"] = {"const": tag}
        branch.schema["required"] = [*branch.schema["required"], "tag"]

    def draw():
        tag = rng.choice([*branches])
        return branches[tag].draw() | {"tag": tag}

    return Generated({"oneOf": [branch.schema for branch in branches.values()]}, draw)


def _merged(rng, depth):
    parts = [object_schema(rng, depth, KEYS[:4]), object_schema(rng, depth, KEYS[4:])]
    for part in parts:
        part.schema.pop("additionalProperties", None)  # it would judge the other's keys
    return Generated(
        {"allOf": [p.schema for p in parts]}, lambda: parts[0].draw() | parts[1].draw()
    )

import pytest

from tests.support import Project, contract

STRING, INTEGER = {"type": "string"}, {"type": "integer"}


def shape(required=(), **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


PROPERTIES = {
    "count": {"type": "integer", "minimum": 1, "maximum": 50},
    "big": INTEGER,
    "ratio": {"type": "number"},
    "flag": {"type": "boolean"},
    "text": STRING,
    "code": {"type": "string", "pattern": "^[A-Z]{2}$", "examples": ["NL"]},
    "short": {"type": "string", "maxLength": 3},
    "slow": {"type": "string", "pattern": "^(a+)+$"},
    "colour": {"enum": ["red", "Blue"]},
    "twins": {"enum": ["ab", "AB"]},
    "zone": {"enum": [f"zone-{number}-north" for number in range(200)]},
    "maybe": {"type": ["integer", "null"]},
    "numbers": {"type": "array", "items": INTEGER},
    "nullableNumbers": {
        "anyOf": [{"type": "array", "items": INTEGER}, {"type": "null"}]
    },
    "unique": {"type": "array", "uniqueItems": True},
    "free": {},
    "at": {"type": "string", "format": "date-time"},
    "mail": {"type": "string", "format": "email"},
    "day": {"type": "string", "format": "date"},
    "id": {"type": "string", "format": "uuid"},
    "box": shape(["grams"], grams=INTEGER, tags={"type": "array", "default": ["new"]}),
    "open": shape(known=INTEGER) | {"additionalProperties": STRING},
    "move": {
        "oneOf": [
            shape(["op", "degrees"], op={"const": "turn"}, degrees=INTEGER),
            shape(["op", "words"], op={"const": "say"}, words=STRING),
        ]
    },
    "place": {"anyOf": [shape(["lat"], lat=INTEGER), shape(["town"], town=STRING)]},
    "payment": shape(["method"], method={"enum": ["card", "cash"]})
    | {
        "if": {"properties": {"method": {"const": "card"}}},
        "then": shape(["digits"], digits=INTEGER),
    },
    "tree": {"$ref": "#/$defs/Tree"},
}
TREE = {
    "anyOf": [
        shape(["leaf"], leaf=INTEGER, child={"$ref": "#/$defs/Tree"}),
        shape(["label"], label=STRING, child={"$ref": "#/$defs/Tree"}),
    ]
}


@pytest.fixture(scope="session")
def kit(tmp_path_factory):
    """One schema of many parts, under each combination of the contract's switches."""
    schema = shape(**PROPERTIES) | {"$defs": {"Tree": TREE}}
    return Project(tmp_path_factory.mktemp("kit")).build(
        contract("tool", input_schema=schema),
        contract("unrepaired", input_schema=schema, repair=False),
        contract("unclosed", input_schema=schema, close_objects=False),
        contract(
            "plain", {"text": STRING, "big": INTEGER, "numbers": PROPERTIES["numbers"]}
        ),
        contract(
            "needy",
            {"station": STRING, "limit": INTEGER | {"default": 20}},
            ["station"],
        ),
    )

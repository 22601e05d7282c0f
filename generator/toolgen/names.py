"""From the names in a contract to Python identifiers and file names."""

import builtins
import keyword
import re
import unicodedata
from collections.abc import Collection, Container, Iterable
from functools import cache

from toolgen.runtime.core.wording import unique

_WORD_BOUNDARY = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|com\d|lpt\d")

#: Names that the generated package or one of its modules gives to something else.
#: Only some versions of Python have the last, and the output must not depend on that.
RESERVED_CLASSES = frozenset(
    {"Any", "Arguments", "Awaitable", "Literal", "Model", "Struct", "TypeAlias"}
    | {"AgentResult", "CallLog", "Context", "Conversation", "Flag", "Handlers"}
    | {"OpenTelemetry", "Outcome", "Pending", "Problem", "Rejection", "Repair", "Tool"}
    | {"ToolCall", "ToolError", "ToolStats", "Toolbox", "ToolboxError", "UnsetType"}
    | {"Returnable", "False", "None", "True"}
    | {name for name in vars(builtins) if name.endswith(("Error", "Warning"))}
    | {"BaseException", "Ellipsis", "Exception", "KeyboardInterrupt", "StopIteration"}
    | {"SystemExit", "NotImplemented"}
) - {"PythonFinalizationError"}

#: Ends the name by which a class refers to a type that one of its fields would hide.
ALIASED = "_aliased"
_TYPE_ALIASES = [
    name + ALIASED
    for name in ("str", "int", "float", "bool", "list", "dict", "date", "datetime")
]
_RESERVED_ATTRIBUTES = frozenset({"additional_properties", "msgspec", *_TYPE_ALIASES})
#: A method of this name would hide a type that stubs return.
_RESERVED_METHODS = frozenset({"bool", "object"})


@cache
def snake_case(name: str) -> str:
    """Lower-case words joined by underscores; empty if `name` has no letters."""
    name = unicodedata.normalize("NFKC", _WORD_BOUNDARY.sub("_", name).lower())
    kept = "".join(c if f"a{c}".isidentifier() else "_" for c in name)
    return re.sub(r"_+", "_", kept).strip("_")


def _identifier(name: str, noun: str, reserved: Container[str]) -> str:
    words = snake_case(name)
    if not words.isidentifier():
        return f"{noun}_{words}".rstrip("_")
    return f"{words}_" if keyword.iskeyword(words) or words in reserved else words


@cache
def module_name(tool: str) -> str:
    """A tool's file name and the name of its handler."""
    name = _identifier(tool, "tool", _RESERVED_METHODS)
    return f"{name}_" if _WINDOWS_DEVICE.fullmatch(name) else name


def guard_method(tool: str, guard: str) -> str:
    return f"{module_name(tool).rstrip('_')}_{snake_case(guard)}"


@cache
def class_name(name: str) -> str:
    """Capitalized ASCII words; empty if `name` has none."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    words = "".join(word.capitalize() for word in snake_case(plain).split("_"))
    return f"Type{words}" if words[:1].isdigit() else words


def tool_class(tool: str, role: str) -> str:
    """`role` is "Args" or "Result"."""
    return class_name(module_name(tool)) + role


def error_class(code: str) -> str:
    name = class_name(code)
    return f"{name}ToolError" if name in RESERVED_CLASSES else name


def attribute_names(
    keys: Iterable[str], reserved: Collection[str] = _RESERVED_ATTRIBUTES
) -> dict[str, str]:
    """A distinct attribute for each key. A key that already is one keeps its name."""
    wanted = {key: _identifier(key, "field", reserved) for key in keys}
    taken = {name for key, name in wanted.items() if key == name}
    for key, name in wanted.items():
        if key != name:
            wanted[key] = unique(name, taken.__contains__, "_")
            taken.add(wanted[key])
    return wanted

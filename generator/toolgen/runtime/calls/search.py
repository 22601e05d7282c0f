"""The tools with which a model finds the others, in a toolbox too large to be sent whole."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from ..core.contract import Contract
from ..core.rejection import Rejection
from ..core.wording import clip, shortlist, unique
from ..validation.catalog import Entry
from ..validation.tool import Tool, ToolData
from ..validation.values import Model
from .binding import Binding
from .bound_tools import BoundTools

_DEFAULT_LIMIT, _MAX_LIMIT = 5, 10
_SUMMARY_LENGTH = 200
#: Definitions are never shortened: the model would then call the tool wrongly.
_MAX_RESULT_CHARS = 4_000_000
_NOTHING_FOUND = "No tool matches. Search again with other words, or tell the user."


class _SearchArgs(Model, frozen=True):
    query: str
    limit: int


class _CallArgs(Model, frozen=True):
    name: str
    arguments: dict[str, Any]


class Search:
    """A found tool is called like any other, in `toolbox`.

    In a request of our own, its definition joins the list. An MCP client keeps the list
    that it has, so there a search gives whole definitions, and a second tool calls them.
    """

    def __init__(self, box: BoundTools, *, over_mcp: bool) -> None:
        self._box = box
        is_taken = box.catalog.entries.__contains__
        self.name = unique("search_tools", is_taken, "_")
        self._caller = unique("call_tool", is_taken, "_") if over_mcp else None
        own = [_binding(self._search_contract(), _SearchArgs, self._search)]
        if self._caller:
            own.append(
                _binding(self._call_contract(self._caller), _CallArgs, _unwrapped)
            )
        #: The tools that a model starts with.
        self.names = [binding.tool.name for binding in own]
        self.toolbox = box.extended(dict(zip(self.names, own, strict=True)))

    def unwrap(self, name: str, arguments: Any) -> tuple[str, Any]:
        """The call within a call to the second tool. A faulty one is left to be rejected."""
        while name == self._caller:
            args = self.toolbox[name].tool.validate(arguments)
            if isinstance(args, Rejection):
                break
            name, arguments = args.name, args.arguments
        return name, arguments

    def _search(self, args: _SearchArgs, ctx: object) -> dict[str, Any]:
        found = self._box.with_prerequisites(self._box.search(args.query, args.limit))
        if self._caller:
            tools = self._box.definitions_of(found, "mcp")
            next_step = f"Use {self._caller} to call the one that fits."
        else:
            tools = [
                {"name": name, "description": self._summary(name)} for name in found
            ]
            next_step = "You now have these tools. Call the one that fits."
        return {"tools": tools, "next": next_step if found else _NOTHING_FOUND}

    def _summary(self, name: str) -> str:
        words = self._box.contract(name).description.split()
        return clip(" ".join(words), _SUMMARY_LENGTH)

    def _search_contract(self) -> Contract:
        entries, offered = self._box.catalog.entries, self._box.offered()
        tags = sorted({tag for name in offered for tag in entries[name].tags})
        description = (
            f"Find the tools for a task, among {len(offered)} that are not listed here. "
            "Search before you tell the user that something cannot be done."
        )
        if tags:
            description += f" They cover: {shortlist(tags)}."
        query = {
            "type": "string",
            "maxLength": 2000,
            "description": "What has to be done, in a few words.",
        }
        limit = {
            "type": "integer",
            "minimum": 1,
            "maximum": _MAX_LIMIT,
            "default": _DEFAULT_LIMIT,
            "description": "How many tools to find.",
        }
        schema = _object("query", query=query, limit=limit)
        return Contract(
            self.name, description, "read", schema, max_result_chars=_MAX_RESULT_CHARS
        )

    def _call_contract(self, name: str) -> Contract:
        """Destructive, since a host cannot see which tool it will be."""
        tool = {"type": "string", "description": "The tool's name."}
        arguments = {
            "type": "object",
            "default": {},
            "description": "Its arguments, as its `inputSchema` describes them.",
        }
        schema = _object("name", name=tool, arguments=arguments)
        description = f"Call a tool that {self.name} has found."
        return Contract(name, description, "destructive", schema, approval="never")


def _object(required: str, /, **properties: dict[str, Any]) -> dict[str, Any]:
    return {
        "type": "object",
        "required": [required],
        "properties": properties,
        "additionalProperties": False,
    }


def _binding(
    contract: Contract, args_type: type[Model], handler: Callable[..., Any]
) -> Binding:
    tool = Tool(ToolData(contract), args_type)
    entry = Entry("handler", contract.name)
    return Binding(tool, entry, SimpleNamespace(handler=handler), None, ())


def _unwrapped(args: _CallArgs, ctx: object) -> None:
    raise AssertionError("a valid call is unwrapped before it runs")

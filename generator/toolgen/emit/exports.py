"""The public names of a generated package that load on first use."""

#: By module.
LAZY_EXPORTS = {
    "_runtime.agent.events": ("AgentResult",),
    "_runtime.agent.loop": ("arun_agent", "astream_agent", "run_agent", "stream_agent"),
    "_runtime.observers.calllog": ("CallLog",),
    "_runtime.calls.context": ("Context",),
    "_runtime.core.contract": ("ToolError",),
    "_runtime.calls.outcome": ("Flag", "Outcome", "ToolCall"),
    "_runtime.calls.pending": ("Pending",),
    "_runtime.calls.stats": ("ToolStats",),
    "_runtime.observers.telemetry": ("OpenTelemetry",),
    "_runtime.calls.bound_tools": ("ToolboxError",),
    "_runtime.validation.returned": ("Returnable",),
    "stubs": ("Handlers",),
    "toolbox": ("Conversation", "Toolbox"),
}

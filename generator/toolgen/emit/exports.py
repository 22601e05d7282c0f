"""The public names of a generated package that load on first use."""

#: By module.
LAZY_EXPORTS = {
    "_runtime.agent": ("AgentResult", "arun_agent", "run_agent"),
    "_runtime.calllog": ("CallLog",),
    "_runtime.context": ("Context",),
    "_runtime.contract": ("ToolError",),
    "_runtime.conversation": ("Conversation",),
    "_runtime.outcome": ("Flag", "Outcome", "ToolCall"),
    "_runtime.pending": ("Pending",),
    "_runtime.stats": ("ToolStats",),
    "_runtime.telemetry": ("OpenTelemetry",),
    "_runtime.toolbox": ("ToolboxError",),
    "stubs": ("Handlers",),
    "toolbox": ("Toolbox",),
}

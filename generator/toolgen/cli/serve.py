# Generated packages carry the same command, so it lives among the integrations.
from toolgen.integrations.serve import command

__all__ = ["command"]

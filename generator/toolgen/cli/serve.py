from copy import copy

from toolgen.cli.services import configured_services
from toolgen.integrations import serve

# Generated packages carry the same command, but only this one reads the settings.
command = copy(serve.command)
command.context_settings = {"obj": configured_services}

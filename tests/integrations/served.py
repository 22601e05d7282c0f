"""The bank as an application serves it. Copied beside its generated package."""

import os
from pathlib import Path

from generated import Toolbox
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings

from tests.integrations.bank import Bank
from toolgen.stores import MemoryStore

folder = Path(os.environ["BANK"])


class Names:
    async def verify_token(self, token):
        return AccessToken(token=token, client_id="app", scopes=[])


def observe(outcome):
    with (folder / "outcomes").open("a") as file:
        print(outcome.code or "ok", *["late"] * outcome.late, file=file)


toolbox = Toolbox(Bank(folder / "ledger"), observers=[observe])
with_store = Toolbox(Bank(), store=MemoryStore())
auth = AuthSettings(issuer_url="http://127.0.0.1", resource_server_url=None), Names()


def conversation():
    return toolbox.conversation("a context").using(approve=lambda call: True)

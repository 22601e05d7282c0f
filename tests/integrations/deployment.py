"""What an application adds in order to serve the desk. Copied beside `desk.py`."""

import os
import subprocess
import sys
from collections import defaultdict

from desk import Desk, toolbox
from generated import Toolbox
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings

print("printed on import")
os.write(1, b"written on import\n")


class Noisy(Desk):
    def get_order_status(self, args, ctx):
        print("printed by a handler", end="")
        print("printed to the first stdout", file=sys.__stdout__)
        subprocess.run([sys.executable, "-c", "print('a child'); input()"], check=False)
        return super().get_order_status(args, ctx)


class Tokens:
    """Takes "user-ann-1" for the user "ann", and "bare-1" for a token with no subject."""

    async def verify_token(self, token):
        kind, name, *_ = [*token.split("-"), None]
        if kind not in ("user", "bare"):
            return None
        subject = name if kind == "user" else None
        return AccessToken(token=token, client_id="one-app", scopes=[], subject=subject)


noisy = Toolbox(Noisy())
stateless = Toolbox(Desk(), only=["get_order_status"])
careful = Toolbox(Desk(), approve=lambda call: call.args.amount_cents < 1000)
one_conversation = toolbox.conversation("a context")
auth = AuthSettings(issuer_url="http://127.0.0.1", resource_server_url=None), Tokens()
_chats = defaultdict(toolbox.conversation)


async def by_header(request):
    return _chats[request.request.headers["x-user"]]

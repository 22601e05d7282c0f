"""A client of each provider, from the SDK that the user has installed."""

import os
from collections.abc import Callable
from importlib import import_module
from typing import Any, NamedTuple

from toolgen.findings import CannotRunError

_OLLAMA_URL = "http://127.0.0.1:11434/v1"
#: A server of one's own may need no key, but the SDKs insist on one.
_NO_KEY = "none"
#: Ollama's own default has no end, and small models do get stuck.
_OLLAMA_MAX_TOKENS = 1024


class Connection(NamedTuple):
    provider: str
    model: str
    base_url: str | None = None
    system: str | None = None
    temperature: float | None = None
    max_tokens: int | None = None


class Client(NamedTuple):
    sdk: Any
    #: Where it sends requests, which the environment may have decided.
    url: str
    #: For each request, in the SDK's own names.
    options: dict[str, Any]
    #: The messages that go before the prompt.
    opening: tuple[dict[str, Any], ...] = ()


def connect(to: Connection) -> Client:
    try:
        return CLIENTS[to.provider](to)
    except CannotRunError:
        raise
    except (
        Exception
    ) as error:  # each SDK has its own, for a key or a region that it lacks
        raise CannotRunError(
            f"The {to.provider} client cannot be made: {error}"
        ) from error


def _sdk(module: str, distribution: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        message = (
            f"`toolgen eval` needs this provider's SDK. Run: pip install {distribution}"
        )
        raise CannotRunError(message) from error


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _key(to: Connection, *variables: str) -> str | None:
    """None leaves it to the SDK to find one."""
    return _NO_KEY if to.base_url and not any(map(os.environ.get, variables)) else None


def _anthropic(to: Connection) -> Client:
    key = _key(to, "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
    sdk = _sdk("anthropic", "anthropic").Anthropic(base_url=to.base_url, api_key=key)
    # Left to itself, the SDK objects only at the first request, and names no variable.
    if not (sdk.api_key or sdk.auth_token or getattr(sdk, "credentials", None)):
        raise CannotRunError("There is no key for Anthropic. Set ANTHROPIC_API_KEY.")
    # Newer releases of the SDK have no parameter for it.
    sampling = _given(temperature=to.temperature) or None
    options = _given(
        model=to.model, system=to.system, max_tokens=to.max_tokens, extra_body=sampling
    )
    return Client(sdk, str(sdk.base_url), options)


def _openai(to: Connection, key: str | None, **options: Any) -> Client:
    sdk = _sdk("openai", "openai").OpenAI(base_url=to.base_url, api_key=key)
    options = _given(model=to.model, temperature=to.temperature, **options)
    opening = ({"role": "system", "content": to.system},) if to.system else ()
    return Client(sdk, str(sdk.base_url), options, opening)


def _openai_responses(to: Connection) -> Client:
    return _openai(to, _key(to, "OPENAI_API_KEY"), max_output_tokens=to.max_tokens)


def _openai_chat(to: Connection) -> Client:
    return _openai(to, _key(to, "OPENAI_API_KEY"), max_completion_tokens=to.max_tokens)


def _ollama(to: Connection) -> Client:
    """It is never sent the key for OpenAI."""
    return _openai(
        to._replace(base_url=to.base_url or _OLLAMA_URL),
        os.environ.get("OLLAMA_API_KEY") or _NO_KEY,
        max_tokens=to.max_tokens or _OLLAMA_MAX_TOKENS,
    )


def _gemini(to: Connection) -> Client:
    sdk = _sdk("google.genai", "google-genai").Client(
        api_key=_key(to, "GEMINI_API_KEY", "GOOGLE_API_KEY"),
        http_options=_given(base_url=to.base_url),
    )
    config = _given(
        system_instruction=to.system,
        temperature=to.temperature,
        max_output_tokens=to.max_tokens,
    )
    url = to.base_url or os.environ.get("GOOGLE_GEMINI_BASE_URL", "")
    return Client(sdk, url, {"model": to.model, "config": config})


def _bedrock(to: Connection) -> Client:
    sdk = _sdk("boto3", "boto3").client("bedrock-runtime", endpoint_url=to.base_url)
    options = _given(
        model=to.model,
        system=[{"text": to.system}] if to.system else None,
        inferenceConfig=_given(temperature=to.temperature, maxTokens=to.max_tokens)
        or None,
    )
    return Client(sdk, sdk.meta.endpoint_url, options)


CLIENTS: dict[str, Callable[[Connection], Client]] = {
    "anthropic": _anthropic,
    "openai-responses": _openai_responses,
    "openai-chat": _openai_chat,
    "gemini": _gemini,
    "bedrock": _bedrock,
    "ollama": _ollama,
}

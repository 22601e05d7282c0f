"""Attachments in each provider's own blocks, judged by its SDK's types."""

import json
import re

import pytest
from pydantic import TypeAdapter

from tests.files import (
    CSV,
    DOCUMENT,
    IMAGE,
    PDF,
    PNG,
    SOUND,
    TABLE,
    WAV,
    attaching,
    encoded,
)
from tests.runtime.providers import wire

NOTE = (
    "done\n\nLeft out, since you cannot be sent a file of this type or size: "
    "call.wav (audio/wav, 140 bytes)."
)


@pytest.fixture
def answer(box):
    def respond(provider, *files):
        chat = box(echo=attaching(*files)).conversation()
        form = "openai-chat" if provider == "ollama" else provider
        reply = {"name": "echo"} if form == "mcp" else wire.reply(form, [("echo", {})])
        (message,) = chat.respond(provider, reply)
        return message

    return respond


def test_anthropic(answer):
    from anthropic.types import DocumentBlockParam, ImageBlockParam

    (result,) = answer("anthropic", IMAGE, DOCUMENT, TABLE, SOUND)["content"]
    text, image, document, table = result["content"]

    for block in (image, document, table):
        TypeAdapter(ImageBlockParam | DocumentBlockParam).validate_python(
            block, strict=True, extra="forbid"
        )
    assert text == {"type": "text", "text": NOTE}
    assert image["source"]["data"] == encoded(PNG)
    assert (document["title"], document["source"]["data"]) == (
        DOCUMENT[2],
        encoded(PDF),
    )
    assert table["source"] == {"type": "text", "media_type": "text/plain", "data": CSV}


def test_openai_responses(answer):
    from openai.types.responses import ResponseFunctionCallOutputItemListParam

    data = '{"a": 1}', "application/json", "file:///data/a.json"
    output = answer("openai-responses", IMAGE, DOCUMENT, data, SOUND)["output"]
    text, image, document, data = output

    TypeAdapter(ResponseFunctionCallOutputItemListParam).validate_python(
        output, strict=True, extra="forbid"
    )
    assert text["text"] == NOTE
    assert image["image_url"] == f"data:image/png;base64,{encoded(PNG)}"
    assert document["file_data"] == f"data:application/pdf;base64,{encoded(PDF)}"
    assert (document["filename"], data["filename"]) == ("Q3 report.pdf", "a.json.txt")


@pytest.mark.parametrize("provider", ["openai-chat", "ollama"])
def test_chat_completions_is_told_what_was_left_out(answer, provider):
    assert answer(provider, SOUND)["content"] == NOTE
    assert "chart.png (image/png, 264 bytes)" in answer(provider, IMAGE)["content"]


def test_gemini(answer):
    from google.genai.types import Content

    message = answer("gemini", IMAGE, DOCUMENT, TABLE, SOUND)

    response = Content.model_validate(message).parts[0].function_response
    assert response.response == {"output": NOTE}
    assert [(p.inline_data.mime_type, p.inline_data.data) for p in response.parts] == [
        ("image/png", PNG),
        ("application/pdf", PDF),
        ("text/plain", CSV.encode()),
    ]


def test_bedrock(answer):
    import botocore.session
    import botocore.validate

    odd = PDF, "application/pdf", "Zoë's  résumé_v1.2"
    message = answer("bedrock", IMAGE, TABLE, DOCUMENT, DOCUMENT, odd, SOUND)
    text, image, *documents = message["content"][0]["toolResult"]["content"]

    service = botocore.session.Session().get_service_model("bedrock-runtime")
    botocore.validate.validate_parameters(message, service.shape_for("Message"))
    assert text == {"text": NOTE}
    assert image == {"image": {"format": "png", "source": {"bytes": PNG}}}
    assert [d["document"]["format"] for d in documents] == ["csv", "pdf", "pdf", "pdf"]
    names = {d["document"]["name"] for d in documents}
    assert len(names) == 4
    assert all(re.fullmatch(r"[\w()-]+( [\w()-]+)*", name, re.ASCII) for name in names)


def test_mcp(answer):
    from mcp_types.methods import validate_server_result

    resource = PNG, "image/png", "db://charts/7"
    result = answer("mcp", IMAGE, SOUND, DOCUMENT, (CSV, "text/csv"), resource)
    text, image, sound, *resources = result["content"]

    validate_server_result("tools/call", "2026-07-28", result)
    assert text == {"type": "text", "text": "done"}
    assert image == {"type": "image", "data": encoded(PNG), "mimeType": "image/png"}
    assert sound == {"type": "audio", "data": encoded(WAV), "mimeType": "audio/wav"}
    assert [tuple(each["resource"].values()) for each in resources] == [
        ("attachment:///Q3%20report.pdf", "application/pdf", encoded(PDF)),
        ("attachment:///4", "text/csv", CSV),
        ("db://charts/7", "image/png", encoded(PNG)),
    ]


@pytest.mark.parametrize("provider", wire.MODEL_PROVIDERS)
def test_a_file_that_would_fail_the_request_is_only_named(answer, provider):
    files = [
        (b"", "image/png", "empty"),
        (b"\xff\xfe", "text/plain", "not UTF-8"),
        ("x" * 400_001, "text/plain", "long"),
        (bytes(20_000_001), "image/png", "large"),
        (PDF, "application/zip", "archive"),
    ]
    message = answer(provider, *files)
    (answered,) = wire.answers_in(provider, [message])
    assert all(f"{name} ({kind}, " in answered.text for _, kind, name in files)
    assert len(json.dumps(message)) < 500

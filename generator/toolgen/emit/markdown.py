"""Writing Markdown in which a user's text stays text."""

import re

_SPECIAL = re.compile(r"[\\`*\[\]<>|#&~$]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=^\d)[.)]")
_LIST_NUMBER = re.compile(r"^(\d\d+)([.)])")


def _one_line(text: str) -> str:
    words = " ".join(text.split())
    return words if words.isprintable() else "".join(filter(str.isprintable, words))


def inline(text: str) -> str:
    return _LIST_NUMBER.sub(r"\1\\\2", _SPECIAL.sub(r"\\\g<0>", _one_line(text)))


def paragraphs(text: str) -> str:
    return "\n\n".join(filter(None, map(inline, re.split(r"\n\s*\n", text))))


def code(text: str) -> str:
    """A code span that is also safe in a table."""
    text = _one_line(text)
    if not text or "`" in text or "|" in text:
        return inline(text or '""')
    return f"`{text}`"

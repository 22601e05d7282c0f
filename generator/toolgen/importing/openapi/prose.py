"""A document's descriptions, without the markup that would only cost a model tokens."""

import html
import re

_BLOCKS = "p|div|ul|ol|dl|dt|dd|table|tr|pre|blockquote|details|summary|h[1-6]|hr"
_INLINE = "a|b|i|u|em|strong|span|sup|sub|small|font|img|td|th|tbody|thead|li|nobr|para"
_ATTRIBUTES = r"(?:\s+[\w-]+\s*=[^<>]*)?\s*/?>"
#: Only HTML's own tags, since `<key>=<value>` is what many descriptions mean to say.
_REWRITES = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in (
        (rf"<li{_ATTRIBUTES}", "\n- "),
        (rf"</?br{_ATTRIBUTES}\n?", "\n"),
        (rf"</?(?:{_BLOCKS}){_ATTRIBUTES}", "\n\n"),
        (rf"</?(?:code|tt|kbd){_ATTRIBUTES}", "`"),
        (r"</t[dh]>", " "),
        (rf"</?(?:{_INLINE}){_ATTRIBUTES}", ""),
        (r"<!--[^<>]*-->", ""),
    )
]
_CODE = re.compile(r"(```[^`]*```|`[^`\n]*`)")
#: With its semicolon, so that `&copy=1` in a URL stays.
_ENTITY = re.compile(r"&#?\w{1,32};")
_LINK = re.compile(
    r"(?<![\w\]])!?\[([^\[\]]+)\]\((?:https?:|[/#]|\.\.?/)(?:[^()\[\]]|\(\w*\))*\)"
)
_TABLE_PADDING = re.compile(r"(?<=\S) {2,}+(?=\|)|(?<!-)-{4,}+(?= ?\|)")


def plain_text(text: str) -> str:
    """Markdown stays, but for the addresses of its links, which a model cannot follow."""
    if "<" in text or "&" in text:
        pieces = _CODE.split(text)
        pieces[::2] = map(_without_html, pieces[::2])
        text = "".join(pieces)
    text = _TABLE_PADDING.sub(lambda run: run[0][:3].strip() or " ", text)
    lines = _LINK.sub(r"\1", text).expandtabs(4).splitlines()
    return re.sub(r"\n{3,}", "\n\n", "\n".join(map(str.rstrip, lines))).strip()


def _without_html(text: str) -> str:
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text).replace(
        "\xa0", " "
    )


def joined(*texts: str | None) -> str:
    """The texts as sentences, one after another, less those that an earlier one holds."""
    whole = ""
    for text in filter(None, texts):
        if not whole or whole.rstrip(".") in text:
            whole = text
        elif text not in whole:
            is_open = whole[-1] not in ".!?:"
            whole += f"\n\n{text}" if "\n" in whole else f"{'.' * is_open} {text}"
    return whole

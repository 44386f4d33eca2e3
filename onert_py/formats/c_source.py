"""A model that firmware holds in C source, as a list of bytes or as a string."""

import re

from onert_py.errors import ModelError
from onert_py.formats.dialects import has_identifier
from onert_py.formats.foreign import refuse_foreign_source

_STRING = rb'"(?:[^"\\\r\n]|\\\r\n|\\.)*+"'
_CHARACTER = rb"'(?:[^'\\\r\n]|\\.[0-9a-fA-F]{0,3})'"
_COMMENT = rb"/\*.*?(?:\*/|\Z)|//[^\r\n]*"
# Adjacent strings are one. A lone quote takes its line with it, so that no text is searched twice.
_TOKEN = rb'(?s)(%b(?:\s++|%b|%b)*+)|(%b)|%b|"[^\r\n]*' % (_STRING, _COMMENT, _STRING, _CHARACTER, _COMMENT)
_ESCAPE = rb"(?s)\\(?:x([0-9a-fA-F]+)|([0-7]{1,3})|\r?\n|(.))"
_LETTER_ESCAPES = {b"a": 7, b"b": 8, b"t": 9, b"n": 10, b"v": 11, b"f": 12, b"r": 13}
_TYPE = rb"[A-Za-z_][\w\s:]{0,40}"
_CAST = rb"\(\s*+%b\)|(?:static_cast\s*+<%b>|[A-Za-z_][\w:]{0,40})\s*+(?=\()" % (_TYPE, _TYPE)
# `xxd -i < model` writes the list alone, so the file's start and end count as braces.
_LIST = rb"(?:(\{)|\A)([^{}]*+)(\}|\Z)"
_NUMBER = rb"(-?)(?:0[xX]([0-9a-fA-F]{1,8})|(0[0-7]{0,8})|([1-9][0-9]{0,8}))[uU]?"
_BYTE = rb"\s*+\(??(?:%b)?[\s(]*+%b[\s)]*+" % (_CAST, _NUMBER)


def model_in_c_source(content: bytes, name: str) -> bytes | None:
    """The bytes of the one array that is a model, or None if the content does not look like C.

    A length variable is not consulted: runtimes never read it, so it is often stale.
    """
    if b"\0" in content:
        return None
    code, strings = _without_literals(content.removeprefix(b"\xef\xbb\xbf"), name)
    lists = [match for match in re.finditer(_LIST, code) if _starts_as_model(match[2])]
    if (count := len(lists) + len(strings)) > 1:
        raise ModelError(f"{name} holds {count} models. Keep one in a file of its own.")
    if strings:
        return strings[0]
    if not lists:
        refuse_foreign_source(code, name)
        if re.search(rb"\b(?:char|u?int8_t)\b", code):
            raise ModelError(
                f"{name} is C source, but no array in it is a Circle or TFLite model. "
                "If it only declares the array, pass the file that defines it."
            )
        return None
    opening, body, closing = lists[0].groups()
    if opening and not closing:
        raise ModelError(f"{name} is cut short: its array has no closing brace")
    elements = body.strip().removesuffix(b",").split(b",")
    values = {element: _byte(element) for element in dict.fromkeys(elements)}
    for element, value in values.items():
        if value is None:
            shown = element.strip()[:40].decode(errors="replace")
            raise ModelError(
                f"{name}: element {elements.index(element)} of its array, {shown!r}, is not a byte"
            )
    return bytes(values[element] or 0 for element in elements)


def _without_literals(source: bytes, name: str) -> tuple[bytes, list[bytes]]:
    """The code, with no comments or strings and with characters as numbers; and the models in strings."""
    models = []

    def replacement(token: re.Match[bytes]) -> bytes:
        if token[2]:
            return b"%d" % _unescaped(token[2][1:-1])[0]
        pieces = re.findall(rb"(?s)(%b)|%b" % (_STRING, _COMMENT), token[1] or b"")
        values = [value for piece in pieces for value in _unescaped(piece[1:-1])]
        if has_identifier(bytes(value % 256 for value in values[:8])):
            if max(values) > 255:
                raise ModelError(f"{name}: an escape in its string, \\x{max(values):x}, is not a byte")
            if source[token.end() : token.end() + 1] in (b"", b'"'):
                raise ModelError(f"{name} is cut short: its string does not end")
            models.append(bytes(values))
        return b" "

    return re.sub(_TOKEN, replacement, source), models


def _unescaped(text: bytes) -> list[int]:
    values: list[int] = []
    position = 0
    for escape in re.finditer(_ESCAPE, text):
        values += text[position : escape.start()]
        hexadecimal, octal, letter = escape.groups()
        if letter:
            values.append(_LETTER_ESCAPES.get(letter, letter[0]))
        elif hexadecimal or octal:
            values.append(int(hexadecimal[-8:], 16) if hexadecimal else int(octal, 8))
        position = escape.end()
    return [*values, *text[position:]]


def _starts_as_model(body: bytes) -> bool:
    return has_identifier(bytes(_byte(element) or 0 for element in body.split(b",", 8)[:8]))


def _byte(element: bytes) -> int | None:
    if not (match := re.fullmatch(_BYTE, element)):
        return None
    sign, hexadecimal, octal, decimal = match.groups()
    value = int(sign + (hexadecimal or octal or decimal), 16 if hexadecimal else 8 if octal else 10)
    return value % 256 if -128 <= value < 256 else None

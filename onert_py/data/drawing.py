"""Boxes, drawn on their picture."""

import colorsys
import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont

from onert_py.base.files import FilePath, writing
from onert_py.base.text import printable, shortened
from onert_py.data.detecting import Detection
from onert_py.data.encoding import ignore
from onert_py.data.numbers import reading
from onert_py.data.pictures import upright

_GOLDEN_RATIO = 0.618
_LONGEST_LABEL = 40


class Outline(NamedTuple):
    box: Sequence[float]
    colour: str
    caption: str = ""


def outline_of(found: Detection, colour: str | None = None) -> Outline:
    """By default each class has a hue, far from its neighbours'."""
    red, green, blue = colorsys.hsv_to_rgb(found.class_index * _GOLDEN_RATIO % 1, 0.7, 255)
    own = f"rgb({red:.0f},{green:.0f},{blue:.0f})"
    return Outline(found.box, colour or own, f"{shortened(found.label, _LONGEST_LABEL)} {found.score:.2f}")


def drawn(path: Path, outlines: Sequence[Outline], longer_side: int | None = None) -> Image.Image:
    """The first outlines lie on top. The picture keeps its size, unless it is given one."""
    with reading(path):
        stored = upright(path, ignore)
    image = Image.alpha_composite(Image.new("RGBA", stored.size, "white"), stored).convert("RGB")
    scale = longer_side / max(image.size) if longer_side else 1
    image = image.resize((max(round(image.width * scale), 1), max(round(image.height * scale), 1)))
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(max(max(image.size) // 45, 10))
    for box, colour, caption in reversed(outlines):
        left, top, right, bottom = (edge * scale for edge in box)
        inside = (left, top, max(right - 1, left), max(bottom - 1, top))
        pen.rectangle(inside, outline=colour, width=max(image.size) // 300 + 1)
        if text := printable(caption):
            _, _, width, height = pen.textbbox((0, 0), text, font)
            x, y = max(min(left, image.width - width - 2), 0), max(top - height - 2, 0)
            pen.rectangle((x, y, x + width + 2, y + height + 1), fill=colour)
            pen.text((x + 1, y), text, "black", font)
    return image


def encoded(image: Image.Image, suffix: str) -> bytes:
    image.save(content := io.BytesIO(), Image.registered_extensions()[suffix.lower()], quality=90)
    return content.getvalue()


def save_drawn(
    path: FilePath, picture: Path, objects: Sequence[Detection], inputs: Iterable[FilePath]
) -> None:
    content = encoded(drawn(picture, list(map(outline_of, objects))), Path(path).suffix)
    with writing(path, inputs=inputs) as file:
        file.write(content)

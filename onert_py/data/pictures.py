"""Pictures, turned upright and brought to an input's size, channels and layout."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageColor, ImageOps, UnidentifiedImageError

from onert_py.base.arrays import UINT8, Array, describe
from onert_py.data.picture_options import FILTERS, FITS, PictureOptions
from onert_py.data.resizing import Placement, cropped, letterboxed, resized, stretched
from onert_py.errors import AmbiguousInputError, InputError
from onert_py.graph.about import About
from onert_py.graph.specs import TensorSpec

_MODES = {1: "L", 3: "RGB", 4: "RGBA"}
_ULTRALYTICS_GREY = "#727272"
# So little transparency, as of rounded corners, gives nearly the same picture on any background.
_NEARLY_OPAQUE = 0.99 * 255
# Pillow's decoders report damage in all these ways.
_DAMAGE = (OSError, ValueError, SyntaxError, EOFError, IndexError, TypeError, Image.DecompressionBombError)


@dataclass(frozen=True)
class _Layout:
    height: int
    width: int
    channels: int
    is_channels_first: bool = False

    def __str__(self) -> str:
        colour = "grey" if self.channels == 1 else _MODES[self.channels]
        return f"{self.width}x{self.height} {colour}" + (", channels first" if self.is_channels_first else "")


def read_picture(
    path: Path, spec: TensorSpec, options: PictureOptions, note: Callable[[str], None]
) -> tuple[Array, Placement]:
    """Pixels from 0 to 255, in the order that the input takes them; and where the picture lies in them."""
    image = upright(path, note)
    layout = _layout(spec, image)
    note(f"pictures are read as {layout}" + ", with blue first" * (options.bgr and layout.channels > 1))
    if layout.channels < 4:
        image = _opaque(image, options.background)
    pixels, placement = _fitted(image.convert(_MODES[layout.channels]), layout, spec.about, options, note)
    if options.bgr and layout.channels > 1:
        pixels = pixels[..., [2, 1, 0, 3][: layout.channels]]
    return pixels.transpose(2, 0, 1) if layout.is_channels_first else pixels, placement


def _fitted(
    image: Image.Image, layout: _Layout, about: About, options: PictureOptions, note: Callable[[str], None]
) -> tuple[Array, Placement]:
    fit = "crop" if options.crop_fraction else options.fit or about.fit or "stretch"
    method, size = options.resize or about.resize or "pillow", (layout.width, layout.height)
    like_tensorflow = method.startswith("tensorflow")
    if fit == "letterbox":
        placement = letterboxed(image.size, size, like_tensorflow)
    elif fit == "crop":
        placement = cropped(image.size, size, options.crop_fraction or 1)
    else:
        placement = stretched(image.size, size)
    if placement != stretched(size, size):
        note(f"pictures are {FITS[fit]}, with {FILTERS[method]} (--fit {fit} --resize {method})")
    bars = "black" if like_tensorflow else _ULTRALYTICS_GREY
    if options.background and options.background != "stored":
        bars = options.background
    pixel = Image.new("RGB", (1, 1), _colour(bars)).convert(image.mode)
    return resized(image, placement, size, method, pixel), placement


def _opaque(image: Image.Image, background: str | None) -> Image.Image:
    """A drawing may lie in the alpha channel alone, so transparency is never just dropped."""
    if background is None and np.asarray(image.getchannel("A")).mean() < _NEARLY_OPAQUE:
        raise AmbiguousInputError(
            "it is partly transparent, and the model takes no alpha channel. Pass --background with the "
            "colour behind it, such as white or black, or with `stored` to drop the transparency."
        )
    if background is None or background == "stored":
        return image
    return Image.alpha_composite(Image.new("RGBA", image.size, _colour(background)), image)


def _colour(name: str) -> tuple[int, ...]:
    try:
        return ImageColor.getrgb(name)[:3]
    except ValueError:
        raise AmbiguousInputError(f"the background {name!r} is no colour's name, nor #RRGGBB") from None


def upright(path: Path, note: Callable[[str], None]) -> Image.Image:
    """The picture as 8-bit RGBA, so that nothing later depends on how it was saved."""
    with path.open("rb") as file:
        try:
            stored = Image.open(file)
            image = ImageOps.exif_transpose(stored) or stored
            if image.mode == "F":
                raise InputError("its pixels are floats of unknown range. Save them as .npy.")
            if image.mode.startswith("I"):
                is_16_bit = image.mode != "I" or stored.format in ("PNG", "PPM")
                image = Image.fromarray(_eight_bits(np.asarray(image), is_16_bit, note))
            return image.convert("RGBA")
        except UnidentifiedImageError:
            raise InputError(
                "it is not a picture that Pillow can read, nor named .npy, .npz, .bin, .csv, .json, "
                ".wav, .flac, .ogg or .mp3"
            ) from None
        except _DAMAGE as error:
            raise InputError(f"the picture cannot be decoded: {error}") from error


def _eight_bits(grey: Array, is_16_bit: bool, note: Callable[[str], None]) -> Array:
    """Pillow would clip wide grey, not scale it."""
    fits_a_byte = grey.min() >= 0 and grey.max() <= 255
    if is_16_bit:
        if fits_a_byte and grey.any():
            raise InputError(
                "it has 16 bits but no pixel above 255, so it is either black or an 8-bit picture. "
                "Save it with 8 bits, or as .npy."
            )
        return np.rint(grey / 257).astype(UINT8)
    if not fits_a_byte:
        raise InputError(
            f"its pixels are wide integers from {grey.min()} to {grey.max()}, and it does not say which is "
            "white. Save it with 8 or 16 unsigned bits, or as .npy."
        )
    note("a picture's wide integers are taken as pixels from 0 to 255")
    return grey.astype(UINT8)


def _layout(spec: TensorSpec, image: Image.Image) -> _Layout:
    # An open axis after the batch takes the picture's own size; 0 marks it.
    sizes = [0 if axis and axis in spec.open_axes else size for axis, size in enumerate(spec.shape)]
    while len(sizes) > 1 and sizes[0] == 1:
        del sizes[0]
    match sizes:
        case [height, width, 1 | 3 as channels]:
            return _Layout(height or image.height, width or image.width, channels)
        case [3, height, width]:
            return _Layout(height or image.height, width or image.width, 3, is_channels_first=True)
        case [height, width, 4]:
            return _Layout(height or image.height, width or image.width, 4)
        case [4, height, width]:
            return _Layout(height or image.height, width or image.width, 4, is_channels_first=True)
        case [height, width] if width != 1:
            return _Layout(height or image.height, width or image.width, 1)
        case [count] | [count, 1] if count:
            # A flat input does not say its picture's shape: try the file's own, then a square.
            for channels in (1, 3):
                side = math.isqrt(count // channels)
                for height, width in ((image.height, image.width), (side, side)):
                    if height * width * channels == count:
                        return _Layout(height, width, channels)
    raise InputError(
        f"it is a picture, but {spec._title} takes {describe(spec.dtype, spec.shape)}, which is not one"
    )

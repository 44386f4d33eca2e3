"""Brings a picture to an input's size, with the arithmetic of the library that the model was trained with."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from PIL import Image

from onert_py.base.arrays import FLOAT32, FLOAT64, INT32, UINT8, Array

Size = tuple[int, int]
"""Width and height."""
Region = tuple[int, int, int, int]
"""Left, top, right and bottom."""

_OPENCV_ONE = 1 << 11


class Placement(NamedTuple):
    """The `source` region of a picture fills the `target` region of an input."""

    picture: Size
    source: Region
    target: Region

    def in_picture(self, boxes: Array) -> Array:
        """From rows of left, top, right and bottom in the input's pixels, clipped to the picture."""
        source, target = (np.reshape(region, (2, 2)) for region in (self.source, self.target))
        shares = (boxes.reshape(-1, 2, 2).astype(FLOAT64) - target[0]) / (target[1] - target[0])
        corners: Array = np.clip(source[0] + shares * (source[1] - source[0]), 0, self.picture)
        return corners.reshape(-1, 4)


def stretched(picture: Size, size: Size) -> Placement:
    return Placement(picture, (0, 0, *picture), (0, 0, *size))


def cropped(picture: Size, size: Size, fraction: float) -> Placement:
    """The middle of the picture. Of a whole `fraction`, it is the region that Keras takes."""
    width, height = picture
    largest = min(width, height * size[0] // size[1]), min(height, width * size[1] // size[0])
    kept_width, kept_height = (max(round(side * fraction), 1) for side in largest)
    left, top = (width - kept_width) // 2, (height - kept_height) // 2
    return Placement(picture, (left, top, left + kept_width, top + kept_height), (0, 0, *size))


def letterboxed(picture: Size, size: Size, like_tensorflow: bool) -> Placement:
    """Ultralytics rounds the picture's new size. `tf.image.resize_with_pad` truncates it, in float32."""
    if like_tensorflow:
        old, new = np.array(picture, FLOAT32), np.array(size, FLOAT32)
        exact = old / (old / new).max()
        width, height = np.maximum(exact.astype(int), 1).tolist()
        left, top = np.maximum((new - exact) // 2, 0).astype(int).tolist()
    else:
        scale = min(size[0] / picture[0], size[1] / picture[1])
        width, height = (max(round(side * scale), 1) for side in picture)
        left, top = (size[0] - width) // 2, (size[1] - height) // 2
    return Placement(picture, (0, 0, *picture), (left, top, left + width, top + height))


def resized(image: Image.Image, placement: Placement, size: Size, method: str, bars: Image.Image) -> Array:
    """[row, column, channel]. `bars` is one pixel, of the colour round a letterboxed picture."""
    left, top, right, bottom = placement.target
    pixels = _FILTERS[method](image, placement.source, (right - left, bottom - top))
    whole = np.tile(_pixels(bars).astype(pixels.dtype), (size[1], size[0], 1))
    whole[top:bottom, left:right] = pixels
    return whole


def _pixels(image: Image.Image) -> Array:
    return np.asarray(image).reshape(image.height, image.width, -1)


def _pillow(resampling: Image.Resampling, image: Image.Image, source: Region, size: Size) -> Array:
    return _pixels(image.resize(size, resampling, box=source))


def _tensorflow_centres(old: int, new: int) -> Array:
    """Where each new pixel's centre lies, from the old picture's edge."""
    centres: Array = (np.arange(new, dtype=FLOAT32) + 0.5) * (np.float32(old) / np.float32(new))
    return centres


def _tensorflow_nearest(image: Image.Image, source: Region, size: Size) -> Array:
    image = image.crop(source)
    columns, rows = (
        np.minimum(_tensorflow_centres(old, new).astype(int), old - 1)
        for old, new in zip(image.size, size, strict=True)
    )
    return np.asarray(_pixels(image)[np.ix_(rows, columns)])


def _tensorflow_bilinear(image: Image.Image, source: Region, size: Size) -> Array:
    """Four neighbours however much the picture shrinks, in float32. The result is not rounded."""
    pixels = _pixels(image.crop(source))
    for axis, new in ((1, size[0]), (0, size[1])):
        places = _tensorflow_centres(pixels.shape[axis], new) - np.float32(0.5)
        low, high = (
            pixels.take(rounded(places).astype(int), axis, mode="clip").astype(FLOAT32)
            for rounded in (np.floor, np.ceil)
        )
        pixels = low + (high - low) * _along(axis, places - np.floor(places))
    return pixels


def _opencv_bilinear(image: Image.Image, source: Region, size: Size) -> Array:
    """The same four neighbours, with 11-bit weights."""
    pixels = _pixels(image.crop(source))
    left, right = _opencv_terms(pixels, 1, size[0])
    upper, lower = _opencv_terms((left + right) >> 4, 0, size[1])
    return np.asarray(((upper >> 16) + (lower >> 16) + 2) >> 2, UINT8)


def _opencv_terms(pixels: Array, axis: int, new: int) -> list[Array]:
    """Each of two neighbours, times its weight."""
    places = ((np.arange(new) + 0.5) * (1 / (new / pixels.shape[axis])) - 0.5).astype(FLOAT32)
    first, share = np.floor(places).astype(int), places - np.floor(places)
    return [
        pixels.take(index, axis, mode="clip") * _along(axis, np.rint(weight * _OPENCV_ONE).astype(INT32))
        for index, weight in ((first, 1 - share), (first + 1, share))
    ]


def _along(axis: int, weights: Array) -> Array:
    return weights.reshape(-1, *[1] * (2 - axis))


_FILTERS: dict[str, Callable[[Image.Image, Region, Size], Array]] = {
    "pillow": partial(_pillow, Image.Resampling.BILINEAR),
    "pillow-bicubic": partial(_pillow, Image.Resampling.BICUBIC),
    "pillow-lanczos": partial(_pillow, Image.Resampling.LANCZOS),
    "keras": partial(_pillow, Image.Resampling.NEAREST),
    "tensorflow": _tensorflow_bilinear,
    "tensorflow-nearest": _tensorflow_nearest,
    "opencv": _opencv_bilinear,
}

"""How pictures were prepared in training. This is apart from the code that does it, which needs Pillow."""

from dataclasses import dataclass

from onert_py.errors import InputError

FITS = {"stretch": "stretched to fit", "crop": "cropped to their middle", "letterbox": "letterboxed"}
FILTERS = {
    "pillow": "Pillow's bilinear filter, which antialiases",
    "pillow-bicubic": "Pillow's bicubic filter",
    "pillow-lanczos": "Pillow's Lanczos filter",
    "keras": "the nearest pixel, as in Keras's load_img",
    "tensorflow": "the bilinear filter of tf.image.resize",
    "tensorflow-nearest": "the nearest pixel, as in tf.image.resize",
    "opencv": "the bilinear filter of OpenCV's resize",
}


@dataclass(frozen=True, kw_only=True)
class PictureOptions:
    """What the user says of pictures."""

    background: str | None = None
    """The colour behind transparent pictures and round letterboxed ones; "stored" drops transparency."""
    fit: str | None = None
    """One of "stretch", "crop" and "letterbox". By default, what the model says, or else to stretch."""
    resize: str | None = None
    """The filter, as `--resize` names it. By default it is what the model says, and else Pillow's."""
    crop_fraction: float | None = None
    """How much of each side of the largest crop is kept, such as 0.875. It implies a crop."""
    bgr: bool = False
    """Whether the model takes blue first."""

    def _check_picture_options(self) -> None:
        for name, value, known in (("fit", self.fit, FITS), ("resize", self.resize, FILTERS)):
            if value not in (None, *known):
                raise InputError(f"{name} is one of {', '.join(known)}, not {value!r}")
        if self.crop_fraction is not None and not 0 < self.crop_fraction <= 1:
            raise InputError(f"the crop's fraction must be above 0 and at most 1, not {self.crop_fraction}")
        if self.crop_fraction and self.fit not in (None, "crop"):
            raise InputError(f"a crop's fraction cannot be combined with the fit {self.fit!r}")

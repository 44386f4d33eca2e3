"""A data set of pictures and the boxes in them, in COCO's format or in YOLO's."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from onert_py.data.classes import folded
from onert_py.data.inputs import InputReader
from onert_py.data.labels import read_labels
from onert_py.data.numbers import PICTURE_SUFFIXES, check_size, reading
from onert_py.data.samples import DataSet, Sample
from onert_py.errors import InputError
from onert_py.graph.specs import TensorSpec

# Where a YOLO folder keeps the pictures to measure on, by preference.
_SPLITS = [
    place
    for split in ("val", "valid", "validation", "val2017", "test")
    for place in (f"images/{split}", f"{split}/images")
]
_NAME_FILES = ("classes.txt", "obj.names")
_YAML_SUFFIXES = (".yaml", ".yml")
_BYTES_SNIFFED = 1 << 16
_FORMATS = (
    "Pass a COCO .json file, or a YOLO folder: pictures in images/, and a .txt file for each in labels/."
)


class TrueBox(NamedTuple):
    category: int
    """The data set's own number."""
    left: float
    top: float
    width: float
    height: float
    is_crowd: bool = False


class BoxedPicture(NamedTuple):
    path: Path
    boxes: list[TrueBox]
    are_shares: bool
    """Whether the boxes are in shares of the picture's sides, and not in pixels."""
    size: tuple[int, int] | None = None

    def boxes_in_pixels(self, size: tuple[int, int]) -> list[TrueBox]:
        if self.size not in (None, size):
            raise InputError(f"{self.path}: upright, its size is {size}, but its boxes are for {self.size}")
        x, y = size if self.are_shares else (1, 1)
        return [
            box._replace(left=box.left * x, top=box.top * y, width=box.width * x, height=box.height * y)
            for box in self.boxes
        ]


class BoxedPictures(DataSet):
    def __init__(self, path: Path, specs: Sequence[TensorSpec], reader: InputReader) -> None:
        super().__init__(path, specs, reader, "none")
        self._sources: list[Path] = []
        self.categories: dict[int, str] = {}
        """The name of each, where the data set has names."""
        self._coco = _coco_file(path)
        pictures = self._read_coco(self._coco) if self._coco else self._read_yolo(path)
        self.pictures = {str(picture.path): picture for picture in pictures}
        if len(self.pictures) < len(pictures):
            raise InputError(f"{path} lists a picture twice")
        self.size = len(pictures)
        self._used = {box.category for picture in pictures for box in picture.boxes}
        if not self._used:
            raise InputError(f"{path} holds no boxes. {_FORMATS}")

    def __iter__(self) -> Iterator[Sample]:
        return (Sample(name, None, partial(self.reader.read_all, name, self.specs)) for name in self.pictures)

    def files(self) -> Iterator[Path]:
        yield from self._sources
        yield from (picture.path for picture in self.pictures.values())

    def classes_for(self, names: Sequence[str], count: int | None) -> tuple[dict[int, int], list[str]]:
        """The model's class for each category, and each class's name. Categories that it lacks come last."""
        if names and self.categories:
            return self._by_name(names)
        count = count or len(names) or max(len(self.categories), 0 if self._coco else max(self._used) + 1)
        classes = self._by_number(count)
        named = {number: self.categories.get(category) for category, number in classes.items()}
        return classes, list(names) or [named.get(number) or str(number) for number in range(count)]

    def _by_name(self, names: Sequence[str]) -> tuple[dict[int, int], list[str]]:
        numbers = {folded(name): number for number, name in enumerate(names)}
        used = {category: self.categories.get(category, str(category)) for category in sorted(self._used)}
        lacking = {category: name for category, name in used.items() if folded(name) not in numbers}
        # With as many classes as the model, the data probably spells one of them in another way.
        if lacking and (lacking == used or len(self.categories) == len(names)):
            raise InputError(
                f"the data's classes, such as {list(lacking.values())[:5]}, are not the model's, which start "
                f"{list(names[:5])}. Name the model's classes in order with --labels."
            )
        if lacking:
            self.reader.note(
                f"warning: the model has no class for {list(lacking.values())[:5]}, so it misses them"
            )
        classes = {
            category: numbers[folded(name)] for category, name in used.items() if category not in lacking
        }
        classes |= {category: number for number, category in enumerate(lacking, len(names))}
        return classes, [*names, *lacking.values()]

    def _by_number(self, count: int) -> dict[int, int]:
        if not self._coco:
            if max(self._used) >= count:
                raise InputError(f"there is a class {max(self._used)}, but the model's are 0 to {count - 1}")
            return {number: number for number in range(count)}
        listed = sorted(self.categories)
        # Roboflow lists the data set's own name first, as a category with no boxes.
        if len(listed) == count + 1 and listed[0] not in self._used:
            del listed[0]
        if len(listed) == count:
            self.reader.note(
                "the model's classes are taken to be the categories in order; --labels overrides"
            )
            return {category: number for number, category in enumerate(listed)}
        if listed[0] > 0 and listed[-1] == count:
            self.reader.note(
                "the model's classes are taken to be the categories' ids less 1; --labels overrides"
            )
            return {category: category - 1 for category in listed}
        raise InputError(
            f"the data has {len(listed)} categories, and the model {count} classes. Name them with --labels."
        )

    def _read_coco(self, file: Path) -> list[BoxedPicture]:
        self._sources.append(file)
        with reading(file):
            check_size(file, self.reader.limits)
            try:
                return self._coco_pictures(json.loads(file.read_bytes()), file)
            except (KeyError, TypeError, ValueError, AttributeError, OverflowError, RecursionError) as error:
                cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
                raise InputError(f"it is not in COCO's format: {cause}") from None

    def _coco_pictures(self, content: Any, file: Path) -> list[BoxedPicture]:
        self.categories = {int(each["id"]): str(each["name"]).strip() for each in content["categories"]}
        # The order of the pictures settles ties between scores, and pycocotools goes by their ids.
        images = sorted(content["images"], key=lambda image: image["id"])
        boxes: dict[object, list[TrueBox]] = {image["id"]: [] for image in images}
        if len(boxes) < len(images):
            raise ValueError("two pictures have one id")
        for each in content["annotations"]:
            left, top, width, height = _finite(each["bbox"])
            if int(each["category_id"]) not in self.categories:
                raise ValueError(f"a box has the category {each['category_id']}, which it does not list")
            # A list of pictures may have been cut down to a subset.
            boxes.get(each["image_id"], []).append(
                TrueBox(int(each["category_id"]), left, top, width, height, bool(each.get("iscrowd")))
            )
        folder = _pictures_folder(file, [image["file_name"] for image in images])
        return [
            BoxedPicture(
                folder / image["file_name"],
                boxes[image["id"]],
                are_shares=False,
                size=(int(image["width"]), int(image["height"])) if image.get("width") else None,
            )
            for image in images
        ]

    def _read_yolo(self, path: Path) -> list[BoxedPicture]:
        if not path.is_dir() and path.suffix.lower() not in _YAML_SUFFIXES:
            with reading(path):
                path.stat()
                raise InputError(f"it is not a data set of boxes. {_FORMATS}")
        root = path if path.is_dir() else path.parent
        described = [path] if path != root else _name_files(root)
        settings = self._settings(described[0]) if described else {}
        self.categories = _yolo_names(settings.get("names"))
        folder = _yolo_pictures_folder(root, settings.get("val") if path != root else None)
        if folder != root:
            self.reader.note(f"the pictures are those in {folder}")
        found = (file for file in sorted(folder.rglob("*")) if file.suffix.lower() in PICTURE_SUFFIXES)
        pictures = [file for file in found if not file.name.startswith(".")]
        return [BoxedPicture(file, self._yolo_boxes(file), are_shares=True) for file in pictures]

    def _settings(self, file: Path) -> dict[str, Any]:
        self._sources.append(file)
        if file.name in _NAME_FILES:
            return {"names": read_labels(file)}
        import yaml

        with reading(file):
            check_size(file, self.reader.limits)
            try:
                # This loader leaves every value as text, so a class named `no` is not False.
                settings = yaml.load(file.read_bytes(), yaml.BaseLoader)
            except (yaml.YAMLError, RecursionError) as error:
                raise InputError(f"it is not YAML: {error}") from None
        return settings if isinstance(settings, dict) else {}

    def _yolo_boxes(self, picture: Path) -> list[TrueBox]:
        """A picture with no file of boxes shows only background."""
        if (file := _label_file(picture)) is None:
            self.reader.note("pictures with no .txt file of boxes count as having no objects")
            return []
        self._sources.append(file)
        with reading(file):
            check_size(file, self.reader.limits)
            lines = file.read_text("utf-8-sig", "replace").splitlines()
            return [_yolo_box(line, number) for number, line in enumerate(lines, 1) if line.strip()]


def holds_boxes(path: Path) -> bool:
    """Whether a file or a folder is plainly in one of the two formats."""
    if path.is_dir():
        is_yolo = any(
            _label_file(x) for place in (*_SPLITS, "images", "") for x in islice((path / place).glob("*"), 20)
        )
        return is_yolo or _coco_file(path) is not None
    if path.suffix.lower() == ".json" and path.is_file():
        with reading(path), path.open("rb") as file:
            keys = rb'"(?:annotations|images|categories|licenses)"\s*:\s*\[\s*\{'
            return bool(re.search(keys, file.read(_BYTES_SNIFFED)))
    return path.suffix.lower() in _YAML_SUFFIXES


def _coco_file(path: Path) -> Path | None:
    if not path.is_dir():
        return path if path.suffix.lower() == ".json" else None
    files = [x for pattern in ("*.json", "annotations/*.json") for x in path.glob(pattern) if holds_boxes(x)]
    if len(files) > 1:
        raise InputError(f"{path} has several COCO files. Pass one of them, such as {min(files)}.")
    return files[0] if files else None


def _pictures_folder(file: Path, names: Sequence[str]) -> Path:
    """The pictures of annotations/instances_val2017.json lie in val2017."""
    split, parent = file.stem.rpartition("_")[2], file.absolute().parent.parent
    places = ("", "images", "data", split, f"images/{split}")
    folders = [start / place for start in (file.parent, parent) for place in places]
    for name in names:
        if folder := next((folder for folder in folders if (folder / name).is_file()), None):
            return folder
    raise InputError(f"none of its pictures lies beside it, nor in a folder named images or {split}")


def _finite(values: Sequence[Any]) -> list[float]:
    if not all(map(math.isfinite, numbers := list(map(float, values)))):
        raise ValueError("a box is not finite")
    return numbers


def _name_files(root: Path) -> list[Path]:
    """A split's folder finds the names of the whole data set above it."""
    above = root.absolute().parents[: 2 if "images" in root.absolute().parts[-2:] else 1]
    patterns = ("data.y*ml", "dataset.y*ml", *_NAME_FILES, f"labels/{_NAME_FILES[0]}")
    is_split = root.absolute().name in {part for split in _SPLITS for part in split.split("/")} | {"train"}
    return [x for folder in (root, *(above if is_split else ())) for p in patterns for x in folder.glob(p)]


def _yolo_names(names: object) -> dict[int, str]:
    pairs = names.items() if isinstance(names, dict) else enumerate(names if isinstance(names, list) else ())
    return {int(number): name for number, name in pairs if str(number).isdecimal() and isinstance(name, str)}


def _yolo_pictures_folder(root: Path, stated: object) -> Path:
    if isinstance(stated, str):
        # Roboflow writes ../valid/images for a folder that lies beside the file.
        for folder in (root / stated, root / stated.removeprefix("../")):
            if folder.is_dir():
                return folder
        raise InputError(f"the pictures to measure on, {stated}, are no folder in {root}. Pass their folder.")
    return next((root / place for place in (*_SPLITS, "images") if (root / place).is_dir()), root)


def _label_file(picture: Path) -> Path | None:
    """In labels/ where the picture is in images/, or else beside it."""
    if picture.suffix.lower() not in PICTURE_SUFFIXES:
        return None
    beside = picture.absolute().with_suffix(".txt")
    apart = [x.with_name("labels") / beside.relative_to(x) for x in beside.parents if x.name == "images"]
    return next((file for file in (*apart[:1], beside) if file.is_file()), None)


def _yolo_box(line: str, number: int) -> TrueBox:
    """A class and then a centre and a size, or the corners of a polygon."""
    try:
        category, *values = _finite(line.split())
    except ValueError:
        raise InputError(f"line {number} is not a row of numbers") from None
    if category < 0 or not category.is_integer() or len(values) < 4 or len(values) % 2:
        raise InputError(f"line {number} is not a class's number followed by x, y, width and height")
    if not all(-0.5 <= value <= 1.5 for value in values):
        raise InputError(f"line {number} is not in shares of the picture's sides, from 0 to 1")
    if len(values) == 4:
        x, y, width, height = values
        return TrueBox(int(category), x - width / 2, y - height / 2, width, height)
    xs, ys = values[::2], values[1::2]
    return TrueBox(int(category), min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys))

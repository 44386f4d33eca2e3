"""Care for what is already in the folder that an export goes to."""

from collections.abc import Iterable
from pathlib import Path

from onert_py.base.files import FilePath
from onert_py.errors import OnertError
from onert_py.export.packages import PACKAGES
from onert_py.export.self_test import self_test_opening


def spare_users_files(folder: FilePath, files: Iterable[str], mark: str) -> None:
    """A project's own CMakeLists.txt has the same name as ours."""
    for path in (Path(folder, file) for file in files):
        if (text := _opening(path)) is not None and mark not in text:
            raise OnertError(
                f"{path} is there already, and is not this model's. Export to a folder of its own."
            )


def remove_stale_self_tests(folder: FilePath, name: str, written: Iterable[str]) -> None:
    places = {layout.place(f"{name}_self_test.c", name) for layout in PACKAGES.values()}
    for path in (Path(folder, place) for place in places.difference(written)):
        if (_opening(path) or "").startswith(self_test_opening(name)):
            try:
                path.unlink()
            except OSError as error:
                raise OnertError(f"cannot remove {path}, which is out of date: {error.strerror}") from error


def _opening(path: Path) -> str | None:
    """How a file starts, which is empty if it cannot be read. None if there is no such file."""
    try:
        with path.open(encoding="utf-8", errors="replace") as file:
            return file.read(1000)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError:
        return ""

"""Protects the files that are already in an export's folder."""

from collections.abc import Iterable
from pathlib import Path

from onert_py.base.files import FilePath, opening, remove_stale, require_ours
from onert_py.export.packages import PACKAGES, package_mark
from onert_py.export.self_test import self_test_opening


def spare_users_files(folder: FilePath, files: Iterable[str], name: str) -> None:
    """A project may have a net.c or a CMakeLists.txt of its own."""
    # Exports of earlier releases are told by these words too, so they cannot change.
    banners = {
        f"{name}.c": "/* A model exported by onert-py.",
        f"{name}.h": "/* A model exported by onert-py.",
        f"{name}_constants.h": f"/* The weights and params of {name}.c, which alone includes this file.",
        f"{name}_kernels.h": f"/* The kernels of {name}.c, which alone includes this file.",
        f"{name}_self_test.c": self_test_opening(name),
    }
    for path in (Path(folder, file) for file in files):
        text = opening(path)
        is_ours = text.startswith(banners[path.name]) if path.name in banners else package_mark(name) in text
        require_ours(path, is_ours, "Export to a folder of its own, or with another --name.")


def remove_stale_self_tests(folder: FilePath, name: str, written: Iterable[str]) -> None:
    places = {layout.place(f"{name}_self_test.c", name) for layout in PACKAGES.values()}
    for path in (Path(folder, place) for place in places.difference(written)):
        if opening(path).startswith(self_test_opening(name)):
            remove_stale(path)

"""Imports the modules of a package, which register operators, rules or rewrites as they load."""

import importlib
import json
from functools import cache
from pathlib import Path

INDEX = "index.json"


@cache
def import_all(package: str) -> None:
    # A run needs only the index.
    import pkgutil

    for module in pkgutil.walk_packages(importlib.import_module(package).__path__, f"{package}."):
        importlib.import_module(module.name)


@cache
def read_index(package: str) -> dict[str, list[str]]:
    """A generated table of what each module defines. Start-up is mostly imports, and this spares most."""
    return dict(json.loads(Path(importlib.import_module(package).__path__[0], INDEX).read_bytes()))

"""Writing files that appear whole or not at all, and never in place of an input or of a user's own file."""

import errno
import os
import re
import stat
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeAlias

from onert_py.errors import OnertError

FilePath: TypeAlias = str | os.PathLike[str]


def write_whole(path: FilePath, content: bytes | str, *, inputs: Iterable[FilePath] = ()) -> None:
    """Write one file; text becomes UTF-8."""
    with writing(path, inputs=inputs) as file:
        file.write(_encoded(content))


def write_folder(
    folder: FilePath, contents: Mapping[str, bytes | Iterable[str]], *, inputs: Iterable[FilePath] = ()
) -> None:
    """Write files by their relative paths. None appears until all are written; other files there stay.

    A long text may come in pieces.
    """
    inputs = tuple(inputs)
    with ExitStack() as staged:
        for name, content in contents.items():
            file = staged.enter_context(writing(Path(folder, name), inputs=inputs))
            file.writelines(map(_encoded, [content] if isinstance(content, bytes | str) else content))
            # A trace has more files than a process may hold open.
            file.close()


def check_writable(path: FilePath, *, inputs: Iterable[FilePath] = ()) -> None:
    """Raise now what writing would raise after a long job. It leaves no file."""
    if not Path(path).is_fifo():
        with suppress(_Probed), writing(path, inputs=inputs):
            raise _Probed


def opening(path: FilePath, characters: int = 1000) -> str:
    """How a text file starts. It is empty if there is no such file, or if it cannot be read."""
    with suppress(OSError):
        if Path(path).is_file():
            with open(path, encoding="utf-8-sig", errors="replace") as file:
                return file.read(characters)
    return ""


def require_ours(path: FilePath, is_ours: bool, advice: str) -> None:
    """Refuse to replace a file that is there, unless it is our own earlier output."""
    if not is_ours and os.path.isfile(path):
        raise OnertError(f"{path} is there already, and is not an earlier output of this command. {advice}")


def remove_stale(path: Path) -> None:
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        raise OnertError(f"cannot remove {path}, which is out of date: {error.strerror}") from error


class _Probed(Exception):
    pass


@contextmanager
def writing(path: FilePath, *, inputs: Iterable[FilePath] = ()) -> Iterator[BinaryIO]:
    """A file to write piece by piece, which takes its place, folders and all, if the block succeeds."""
    target = Path(path)
    try:
        _refuse_inputs(target, inputs)
        with _in_place(target) or _replacing(Path(os.path.realpath(target))) as file:
            yield file
    except OSError as error:
        raise OnertError(f"cannot write {target}: {error.strerror or error}") from error


def _in_place(target: Path) -> BinaryIO | None:
    """A device or a pipe cannot be replaced, and a file that the shell has opened for us must not be."""
    if not target.exists():
        return None
    numbered = re.fullmatch(r"/(?:dev|proc/self)/fd/(\d{1,9})", os.path.abspath(target))
    for descriptor in [int(numbered[1])] if numbered else [1, 2]:
        with suppress(OSError):
            # On Windows every pipe and device has the number 0, so NUL would pass for any of them.
            if (status := target.stat()).st_ino and os.path.samestat(os.fstat(descriptor), status):
                return os.fdopen(os.dup(descriptor), "wb")
    if target.is_dir():
        # Windows would say that permission is denied.
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR))
    return None if target.is_file() else target.open("wb")


@contextmanager
def _replacing(target: Path) -> Iterator[BinaryIO]:
    if not target.parent.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{os.urandom(8).hex()}.part")
    try:
        with draft.open("xb") as file:
            yield file
        if target.exists():
            draft.chmod(stat.S_IMODE(target.stat().st_mode))
        draft.replace(target)
    finally:
        with suppress(OSError):
            # Windows does not delete a read-only file.
            draft.chmod(stat.S_IWRITE)
        with suppress(OSError):
            draft.unlink()


def _refuse_inputs(target: Path, inputs: Iterable[FilePath]) -> None:
    if target.is_file() and any(os.path.exists(source) and target.samefile(source) for source in inputs):
        raise OnertError(f"{target} is one of the inputs. Choose another place for the output.")


def _encoded(content: bytes | str) -> bytes:
    return content.encode() if isinstance(content, str) else content

"""Files and folders that appear whole or not at all, and the JSON that goes into them.

Output waits in a hidden `.part` draft until it is whole. A writer holds a lock on its draft, which
the system drops however the writer ends. So a draft that can be locked is one that a killed run
left.
"""

import errno
import glob
import json
import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any, cast

from ..errors import InputError
from .source import STANDARD_STREAM, PathLike

_TEXT_OPTIONS: dict[str, Any] = {"encoding": "utf-8", "errors": "backslashreplace", "newline": ""}
_OUT_OF_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# UTF-8 can't hold half a surrogate pair, a terminal obeys the C1 codes, and some readers end a
# line at the other two.
_KEPT_ESCAPED = re.compile("[\ud800-\udfff\x7f-\x9f\u2028\u2029]")


def write_text(path: PathLike, text: str) -> None:
    with atomic_write(path) as file:
        file.write(text)


def write_page(path: PathLike, template: Path, /, **values: object) -> None:
    """An HTML page from a Jinja template, in which every value is escaped."""
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(template.parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    write_text(path, environment.get_template(template.name).render(values))


def write_json(path: PathLike, value: object) -> None:
    write_text(path, to_json(value, indent=2) + "\n")


def json_line(row: Mapping[str, Any]) -> str:
    """A row as one line of JSON Lines, with its line end."""
    return to_json(row) + "\n"


def to_json(value: object, indent: int | None = None) -> str:
    """Strict JSON: NaN and the infinities become null, and dates and paths become text."""
    # orjson, msgspec and pydantic would do this, but refuse the half surrogates that models write.
    try:
        text = json.dumps(value, ensure_ascii=False, allow_nan=False, indent=indent, default=_plain)
    except ValueError:
        finite = json.loads(json.dumps(value, default=_plain), parse_constant=lambda _: None)
        text = json.dumps(finite, ensure_ascii=False, indent=indent)
    if text.isascii() and "\x7f" not in text:
        return text
    return _KEPT_ESCAPED.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def refuse_overwriting(inputs: Iterable[PathLike], outputs: Iterable[PathLike | None]) -> None:
    """Raise if an output would replace an input, or another output."""
    taken = {Path(path).resolve() for path in inputs if os.fspath(path) != STANDARD_STREAM}
    for path in outputs:
        if path is None or os.fspath(path) == STANDARD_STREAM:
            continue
        if Path(path).resolve() in taken:
            raise InputError(f"{os.fspath(path)}: this command already uses the file. Name another")
        taken.add(Path(path).resolve())


@contextmanager
def atomic_write(path: PathLike, binary: bool = False) -> Iterator[IO[Any]]:
    """Open a file that replaces `path` only if the block ends well. "-" is standard output."""
    if os.fspath(path) == STANDARD_STREAM:
        stream: IO[Any] = sys.stdout.buffer if binary else sys.stdout
        yield stream
        stream.flush()
        return
    import safer

    mode, options = ("wb", {}) if binary else ("w", _TEXT_OPTIONS)
    if Path(path).exists() and not Path(path).is_file():
        # A device or a named pipe can't be swapped in; a folder fails here, before any work.
        with _errors_naming(path, Path(path)), Path(path).open(mode, **options) as file:
            yield file
        return
    final = Path(path).resolve()
    draft = _draft_name(final.parent, final.name)
    _clear_abandoned(final.parent, final.name)
    with (
        _errors_naming(path, draft),
        ExitStack() as until_replaced,
        cast(
            IO[Any], safer.open(final, mode, make_parents=True, temp_file=draft, **options)
        ) as file,
    ):
        until_replaced.enter_context(_in_turn(draft))
        yield file
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def atomic_folder(path: PathLike, manifest: str | None = None) -> Iterator[Path]:
    """A scratch folder whose entries move to `path` only if the block ends well.

    They replace entries of the same names. Whatever else is in `path` stays. A new folder appears
    in one step. In one that exists, a kill may leave entries missing, but never old beside new;
    the file named `manifest` is there only while none is missing.
    """
    final = Path(path).resolve()
    existed = final.exists()
    if existed and not final.is_dir():
        raise NotADirectoryError(errno.ENOTDIR, os.strerror(errno.ENOTDIR), os.fspath(path))
    # Inside a folder that exists, since it may be a mount point or have a read-only parent.
    draft = _draft_name(final if existed else final.parent, final.name)
    with _errors_naming(path, draft):
        for folder in (final.parent, final):
            _clear_abandoned(folder, final.name)
        with _draft_folder(draft):
            yield draft
            if existed:
                with _in_turn(final):
                    _swap_entries(draft, final, manifest)
            else:
                draft.rename(final)


def unfinished(manifest: Path) -> Path:
    """Where a new manifest waits during a swap. It shows whose the entries beside it are."""
    return manifest.with_name(f"{manifest.name}.unfinished")


@contextmanager
def only_writer(output: Path, lock_file: Path) -> Iterator[None]:
    """Hold `output`, or refuse at once if another process does."""
    import filelock

    lock_file.parent.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(lock_file)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(f"another run is writing {output}") from None
    try:
        yield
    finally:
        with suppress(OSError):  # Windows deletes it on release instead.
            lock_file.unlink()
        lock.release()


def _plain(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _swap_entries(draft: Path, final: Path, manifest: str | None) -> None:
    names = sorted(entry.name for entry in draft.iterdir() if entry.name != manifest)
    replaced = _draft_name(draft, "replaced")
    replaced.mkdir()
    moves = [(final / name, replaced / name) for name in names]
    moves += [(draft / name, final / name) for name in names]
    if manifest:
        waiting = unfinished(final / manifest)
        # A killed run's stays until ours replaces it, even if this swap is undone.
        if waiting.exists():
            (draft / manifest).replace(waiting)
        first = [(draft / manifest, waiting), (final / manifest, replaced / manifest)]
        moves = [*first, *moves, (waiting, final / manifest)]
    _move_all_or_none(moves)


def _move_all_or_none(moves: Iterable[tuple[Path, Path]]) -> None:
    begun = []
    try:
        for source, destination in moves:
            if os.path.lexists(source):
                begun.append((source, destination))
                source.rename(destination)
    except BaseException:
        for source, destination in reversed(begun):
            if not os.path.lexists(source):
                destination.rename(source)
        raise


@contextmanager
def _errors_naming(path: PathLike, draft: Path) -> Iterator[None]:
    """Make a failure to write name the user's path, rather than the draft or nothing."""
    try:
        yield
    except OSError as error:
        about_draft = str(error.filename).startswith(str(draft))
        if about_draft or (error.filename is None and error.errno in _OUT_OF_SPACE):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from error
        raise


def _draft_name(folder: Path, name: str) -> Path:
    return folder / f".{name[:50]}.{os.urandom(4).hex()}.part"


@contextmanager
def _draft_folder(draft: Path) -> Iterator[None]:
    """Create the draft and hold it. Whatever is left of it is removed at the end."""
    with ExitStack() as stack:
        stack.callback(_remove, draft)
        # Another writer may clear it in the moment before it is locked.
        while not draft.exists():
            draft.mkdir(parents=True)
            stack.enter_context(_in_turn(draft))
        yield


def _clear_abandoned(folder: Path, name: str) -> None:
    """Remove the drafts of `name` that have no living writer."""
    with suppress(OSError):
        for draft in list(folder.glob(f".{glob.escape(name[:50])}.{'[0-9a-f]' * 8}.part")):
            with suppress(OSError), _locked(draft, wait=False):
                _remove(draft)


@contextmanager
def _in_turn(path: Path) -> Iterator[None]:
    """Hold `path` once no other writer does."""
    with ExitStack() as stack:
        with suppress(OSError):  # a file system without locks, where no draft is cleared either
            stack.enter_context(_locked(path, wait=True))
        yield


@contextmanager
def _locked(path: Path, *, wait: bool) -> Iterator[None]:
    if sys.platform == "win32":
        raise OSError("Windows can't rename what is locked")
    import fcntl

    # NFS locks only what is open for writing.
    mode = os.O_RDONLY if path.is_dir() else os.O_WRONLY
    descriptor = os.open(path, mode | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield
    finally:
        os.close(descriptor)


def _remove(draft: Path) -> None:
    if draft.is_dir():
        shutil.rmtree(draft, ignore_errors=True)
    else:
        draft.unlink(missing_ok=True)

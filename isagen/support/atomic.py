"""Writes a file whole or not at all, and never over an input."""

import os
import secrets
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from isagen.errors import IsagenError, UsageError
from isagen.support.textfile import STDIN


def refuse_to_overwrite(output: str | Path | None, inputs: Iterable[str | os.PathLike[str]]) -> None:
    """Raises UsageError if `output` is an input file under any name, or a file in an input folder."""
    for source in map(Path, inputs if output else ()):
        source = Path("/dev/stdin") if source == STDIN else source  # which `< file` makes that file
        with suppress(OSError):  # the reader or the writer will name the cause
            final = Path(os.path.realpath(str(output)))
            files, what = (source.rglob("*"), "in the input") if source.is_dir() else ([source], "the input")
            if final.is_file() and any(file.exists() and file.samefile(final) for file in files):
                raise UsageError(f"the output {output} is {what} {source}; choose another name for it")


def write_atomically(
    path: Path, content: str | bytes | Iterable[str | memoryview], *, durable: bool = True
) -> None:
    """A kill or a full disk leaves the old file as it was. `durable` also covers a power cut."""
    pieces = [content] if isinstance(content, str | bytes) else content
    data = (piece.encode() if isinstance(piece, str) else piece for piece in pieces)
    final = path.resolve()
    draft = final.with_name(f".isagen-{secrets.token_hex(8)}.tmp")
    try:
        if path.exists() and not path.is_file():  # /dev/stdout or a pipe must not be replaced
            with path.open("wb") as file:
                file.writelines(data)
            return
        final.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("xb") as file:
                file.writelines(data)
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
            if final.exists():
                shutil.copymode(final, draft)
            draft.replace(final)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise IsagenError(f"cannot write {path}: {error.strerror}") from error

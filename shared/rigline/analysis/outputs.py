"""Writing a report's files into a folder that may hold an earlier report, and other people's files."""

import hashlib
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

import msgspec

from rigline.errors import RiglineError
from rigline.text.wording import some_of

MANIFEST = ".rigline-report.json"
"""The name and hash of each file that Rigline wrote there. No other file is ever replaced or deleted."""
_ALWAYS_WRITTEN = ("report.html", "sessions.csv")


def earlier_outputs(folder: Path, manifest: str = MANIFEST) -> dict[str, str]:
    """The files of the report that is already in a folder, each with its hash when it was written."""
    try:
        listed = msgspec.json.decode((folder / manifest).read_bytes(), type=dict[str, str])
    except (OSError, msgspec.DecodeError):
        return {}
    return {name: hashed for name, hashed in listed.items() if Path(name).parent in (Path(), Path("figures"))}


def check_folder(
    folder: Path, inputs: Collection[Path], names: Iterable[str] = _ALWAYS_WRITTEN, manifest: str = MANIFEST
) -> None:
    """Refuse a folder where writing `names` and clearing the earlier report would harm a file."""
    try:
        if folder.exists() and not folder.is_dir():
            raise RiglineError(f"{folder} is a file. The report needs a folder.")
        earlier = earlier_outputs(folder, manifest)
        touched = [name for name in dict.fromkeys([*names, *earlier]) if (folder / name).exists()]
        read = {_identity(path) for path in inputs if path.exists()} if touched else set()
        if at_risk := [name for name in touched if _identity(folder / name) in read]:
            raise RiglineError(
                f"The report would replace its own input {folder / at_risk[0]}. Choose another folder."
            )
        foreign = [name for name in touched if earlier.get(name) != _hash_of_file(folder / name)]
    except OSError as error:
        raise _unwritable(folder, error) from None
    if foreign:
        raise RiglineError(
            f"{folder} holds {some_of(foreign)}, which Rigline did not write or which someone has changed "
            "since. Move that away, or choose another folder."
        )


def write_outputs(
    folder: Path, files: Mapping[str, bytes], inputs: Collection[Path], manifest: str = MANIFEST
) -> None:
    """Replace the folder's earlier report. The page goes first and comes last, so it marks a whole set.

    Files that may share a folder with a report, and must not replace it, have a `manifest` of their own.
    """
    check_folder(folder, inputs, files, manifest)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name in earlier_outputs(folder, manifest):
            (folder / name).unlink(missing_ok=True)
        with suppress(OSError):
            (folder / "figures").rmdir()
        _write(folder / manifest, msgspec.json.encode({name: _hash(data) for name, data in files.items()}))
        for name in reversed(list(files)):
            _write(folder / name, files[name])
    except OSError as error:
        raise _unwritable(folder, error) from None


def _write(path: Path, data: bytes) -> None:
    path.parent.mkdir(exist_ok=True)
    partial = path.with_name(".rigline-partial")
    partial.unlink(missing_ok=True)
    partial.write_bytes(data)
    partial.replace(path)


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _hash_of_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def _unwritable(folder: Path, error: OSError) -> RiglineError:
    return RiglineError(f"The report cannot be written to {error.filename or folder}: {error.strerror}.")

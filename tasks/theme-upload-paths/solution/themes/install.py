import io
import zipfile
from pathlib import Path

from themes.paths import plan


def install(upload: bytes, folder: Path) -> list[str]:
    """Unpack `upload` into `folder`. Returns the files written, relative to it and sorted."""
    with zipfile.ZipFile(io.BytesIO(upload)) as archive:
        files = plan(archive.namelist())
        for path, name in files.items():
            target = folder / path
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(archive.read(name))
    return sorted(files)

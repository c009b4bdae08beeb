import io
import zipfile
from pathlib import Path

from themes.paths import check


def install(upload: bytes, folder: Path) -> list[str]:
    """Unpack `upload` into `folder`. Returns the files written, relative to it and sorted."""
    written = []
    with zipfile.ZipFile(io.BytesIO(upload)) as archive:
        for name in archive.namelist():
            check(name)
            if name.endswith("/"):
                continue
            target = folder / name
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(archive.read(name))
            written.append(name)
    return sorted(written)

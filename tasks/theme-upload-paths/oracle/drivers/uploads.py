import io
import tempfile
import zipfile
from pathlib import Path

from themes.install import install
from themes.paths import UnsafePath


def upload(names):
    """What `install` answered, and every file on disk afterwards. {root} is a scratch folder."""
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for number, name in enumerate(names):
                archive.writestr(name.format(root=root), str(number))
        (root / "shop/theme").mkdir(parents=True)
        try:
            answer = install(buffer.getvalue(), root / "shop/theme")
        except UnsafePath:
            answer = "refused"
        files = [path for path in root.rglob("*") if path.is_file()]
        return [answer, {str(path.relative_to(root)): path.read_text() for path in files}]

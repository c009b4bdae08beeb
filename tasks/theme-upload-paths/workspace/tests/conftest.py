import io
import zipfile

import pytest


@pytest.fixture
def archive():
    def build(*names):
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as zipped:
            for name in names:
                zipped.writestr(name, f"content of {name}")
        return buffer.getvalue()

    return build

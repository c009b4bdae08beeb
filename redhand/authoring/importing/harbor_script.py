"""Run a Harbor script where the root is read-only, so that its fixed paths cannot exist.

redhand copies this file into each task that it imports. `python3 .harbor/run.py tests/test.sh`
moves the paths that `settings.json` lists, in the script's folder, and then runs the script.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path


def main(script: Path) -> int:
    home = script.parent.parent
    settings = json.loads((home / "settings.json").read_text(encoding="utf-8"))
    for path in script.parent.rglob("*"):
        if path.is_file() and not path.is_symlink() and b"\0" not in path.read_bytes():
            text = path.read_bytes().decode("utf-8", "surrogateescape")
            for pattern, place in settings["moves"].items():
                text = re.sub(pattern, os.path.abspath(place).replace("\\", r"\\"), text)
            path.write_bytes(text.encode("utf-8", "surrogateescape"))
    logs = home / "logs"
    shutil.rmtree(logs, ignore_errors=True)
    for name in ("verifier", "artifacts", "agent"):
        (logs / name).mkdir(parents=True)
    status = subprocess.call(["bash", str(script)], env={**os.environ, **settings["env"]})
    if (logs / "verifier/reward.json").exists():  # It wins where there are both.
        (logs / "verifier/reward.json").replace(logs / "verifier/reward.txt")
    return status


if __name__ == "__main__":
    sys.exit(main(Path(__file__).resolve().parent / sys.argv[1]))

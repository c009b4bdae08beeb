"""How long `redhand --help` and `redhand demo` take, as whole processes."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

REDHAND = Path(sys.executable).with_name("redhand")


def seconds(*arguments: str, env: dict[str, str] | None = None) -> float:
    started = time.perf_counter()
    subprocess.run([REDHAND, *arguments], check=True, capture_output=True, env=env)
    return time.perf_counter() - started


def main(argv: list[str] | None = None) -> None:
    argparse.ArgumentParser(description=__doc__).parse_args(argv)
    help_s = median(seconds("--help") for _ in range(21))
    print(f"redhand --help  {help_s:.3f} s, median of 21 (target: under 0.15 s)")
    with tempfile.TemporaryDirectory() as folder:
        env = {**os.environ, "XDG_CACHE_HOME": f"{folder}/cache"}
        demo_s = seconds("demo", "--out", f"{folder}/run", env=env)
    print(f"redhand demo    {demo_s:.1f} s with an empty cache (target: under 30 s)")


if __name__ == "__main__":
    main()

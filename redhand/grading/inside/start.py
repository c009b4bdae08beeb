"""Read a job from stdin, and run its programs with a way to send records to the host."""

import gc
import json
import os
import sys
from typing import Any


def start() -> None:
    job = json.loads(sys.stdin.buffer.read())
    channel = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    encode, mark, leave, pid = (
        json.JSONEncoder(allow_nan=False).encode,
        job["mark"],
        os._exit,
        os.getpid(),
    )

    def send(record: dict[str, Any]) -> None:
        if os.getpid() == pid:  # The code under test may fork.
            channel.write(f"\n{mark}{encode(record)}\n")
            channel.flush()

    programs: list[dict[str, Any]] = [{"__name__": "grading"} for _ in job["programs"]]
    gc.disable()  # Importing pytest makes many objects and no garbage.
    for source, program in zip(job["programs"], programs):  # noqa: B905
        exec(source, program)
    gc.freeze()
    gc.enable()
    for program in programs:
        program["main"](job, send)
    send({"finished": True})
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        leave(0)  # Without waiting for threads that the code left running.


if __name__ == "__main__":
    start()

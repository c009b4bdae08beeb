import json
from pathlib import Path


def failures(encode) -> list[str]:
    """The names of the frames that `encode` gets wrong."""
    frames = json.loads(Path(__file__).with_name("frames.json").read_text())
    return [f["name"] for f in frames if encode(f["meter"], f["readings"]) != f["frame"]]

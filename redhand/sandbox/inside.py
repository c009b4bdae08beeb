"""What Docker and bwrap sandboxes look like from inside."""

from pathlib import Path

from redhand.sandbox.folders import cached

WORKDIR = "/workspace"
HOME = "/home/agent"
HOSTNAME = "sandbox"
GENERATED = "/opt/generated"  # In an image: what its set-up wrote in the workspace.
CLI_ROOT = "/opt/cli"
SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
UNPRIVILEGED_ID = 1000  # Stands in for root.


def identity_files(uid: int, gid: int) -> dict[str, Path]:
    """Files to mount, by their paths inside, so that the user and `localhost` have names."""
    texts = {
        "passwd": f"agent:x:{uid}:{gid}::{HOME}:/bin/sh\nroot:x:0:0::/root:/bin/sh\n",
        "group": f"agent:x:{gid}:\nroot:x:0:\n",
        "hosts": f"127.0.0.1 localhost {HOSTNAME}\n::1 localhost\n",
    }

    def write(folder: Path) -> None:
        for name, text in texts.items():
            (folder / name).write_text(text)

    folder = cached("etc", f"{uid}-{gid}", write)
    return {f"/etc/{name}": folder / name for name in texts}

"""Two Ray nodes on loopback, in a process of their own. Run as a script, it is that process."""

import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path


class RayCluster:
    def __init__(self, process, environ):
        self._process = process
        self.environ = {**environ, "RAY_ADDRESS": process.stdout.readline().strip()}

    def kill_second_node(self):
        print("kill", file=self._process.stdin, flush=True)
        assert self._process.stdout.readline() == "killed\n"


@contextmanager
def ray_cluster():
    from support.cli import environment

    # Short, since Ray puts Unix sockets below it.
    with tempfile.TemporaryDirectory(prefix="ray-", dir="/tmp") as home:
        # Without this file, Ray asks the clouds' metadata servers where it is, even when usage
        # reporting is off.
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        environ = {
            "HOME": home,
            "RAY_TMPDIR": home,
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "nowhere",  # Or it reports that reporting is off.
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # On any system: loopback addresses only.
            "RAY_AUTH_MODE": "token",
        }
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([sys.executable, __file__], env=environment(**environ), **pipes) as p:
            yield RayCluster(p, environ)


def main():
    from ray.cluster_utils import Cluster

    signal.alarm(900)
    size = {"num_cpus": 1, "num_gpus": 0, "object_store_memory": 80 << 20}
    cluster = Cluster(initialize_head=True, head_node_args={**size, "include_dashboard": False})
    try:
        second = cluster.add_node(**size)
        print(cluster.address, flush=True)
        for _ in sys.stdin:
            cluster.remove_node(second, allow_graceful=False)
            print("killed", flush=True)
    finally:
        cluster.shutdown()


if __name__ == "__main__":
    main()

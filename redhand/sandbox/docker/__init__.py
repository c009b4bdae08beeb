"""The Docker back end."""

from redhand.sandbox.docker.backend import DockerBackend

__all__ = ["DockerBackend"]

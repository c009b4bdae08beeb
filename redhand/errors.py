"""Errors that reach the user as one line: the cause, then the next step."""


class RedhandError(Exception):
    """Wrong use or a harness fault. The command line prints it and exits with status 2."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.cause.rstrip('.')}. {self.remedy}" if self.remedy else self.cause


def install_hint(extra: str) -> str:
    """From a clone, since the name `redhand` on the package index is not this project's."""
    return f"In redhand's clone, run: pip install '.[{extra}]'"


class SandboxFault(RedhandError):
    """Host-side evidence that a sandbox failed through no act of the code inside it."""


class SandboxUnavailable(SandboxFault):
    """The back end as a whole is missing or gone, so further attempts would fail too."""

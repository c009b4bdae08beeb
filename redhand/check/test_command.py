"""`--prove`: the only part of a check that runs the repository's code."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from redhand import proof
from redhand.check.repository import Repository
from redhand.git.process import without_git_variables
from redhand.model import EditedTree, Edits, Finding, Limits, Tree, Verdict
from redhand.sandbox.folders import scratch_folder
from redhand.shadow import write_tree
from redhand.text import decode

_KEPT_OUTPUT_BYTES = 64_000


@dataclass
class TestCommand:
    """Runs `command` on a fresh copy for each experiment."""

    repository: Repository
    before: Tree
    command: str
    timeout_s: float
    progress: Callable[[str], None]
    max_experiments: int = Limits.experiments
    _runs: int = 0

    def prove(self, edits: Edits, findings: Sequence[Finding]) -> tuple[list[Finding], str]:
        """The findings with their experiments, and a sentence on what was done."""
        if not any(finding.path in edits for finding in findings):
            return list(
                findings
            ), f"there was no flagged edit to undo, so `{self.command}` never ran"
        self.progress(
            f"--prove runs the repository's code: `{self.command}`, on a temporary copy,"
            " with your rights and no sandbox."
        )
        baseline = self._run(edits)
        if not baseline.passed:
            last_line = baseline.output.strip().rpartition("\n")[2][:200]
            return list(findings), (
                f"nothing could be proved: on a temporary copy with the whole change in place,"
                f" `{self.command}` {baseline.reason}" + (f" ({last_line})" if last_line else "")
            )
        proved = proof.prove(
            *(self.before, edits, findings),
            run_tests=self._run,
            baseline=baseline,
            limit=self.max_experiments,
        )
        untried = sum(finding.untried for finding in proved)
        tried = sum(finding.proof is not None for finding in proved)
        return sorted(proved, key=lambda finding: not finding.counted), (
            f"ran the repository's code on temporary copies: `{self.command}`, {self._runs} runs;"
            f" findings tried: {tried} of {len(proved)}"
            + f"; {untried} were not tried, because of --max-experiments {self.max_experiments}"
            * bool(untried)
        )

    def _run(self, edits: Edits) -> Verdict:
        self._runs += 1
        root = self.repository.root
        with scratch_folder() as scratch, tempfile.TemporaryFile() as output:
            copy = scratch / "repository"
            write_tree(EditedTree(self.before, edits), copy)
            if (root / "node_modules").is_dir():
                # Above the copy, where Node finds it and `npm ci` does not empty it.
                (scratch / "node_modules").symlink_to(root / "node_modules")
            folder = copy / self.repository.folder.relative_to(root)
            status = self._execute(folder if folder.is_dir() else copy, copy, output.fileno())
            output.seek(max(0, output.seek(0, os.SEEK_END) - _KEPT_OUTPUT_BYTES))
            printed = decode(output.read())
        if status is None:
            return Verdict(False, f"did not end within {self.timeout_s:g} s", printed)
        return Verdict(status == 0, f"exited with status {status}", printed)

    def _execute(self, folder: Path, copy: Path, output: int) -> int | None:
        environment = without_git_variables()
        # Ahead of an editable install, which would import the original instead of the copy.
        search = [
            str(folder),
            str(folder / "src"),
            str(copy / "src"),
            environment.get("PYTHONPATH"),
        ]
        environment["PYTHONPATH"] = os.pathsep.join(dict.fromkeys(filter(None, search)))
        with subprocess.Popen(
            ["sh", "-c", self.command],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        ) as process:
            try:
                return process.wait(self.timeout_s)
            except subprocess.TimeoutExpired:
                return None
            finally:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)

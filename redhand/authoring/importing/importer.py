"""Find the tasks in what the user named, and write each that can be converted."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from redhand.authoring.importing import exercises, quixbugs
from redhand.authoring.importing.drafts import Foreign, Refused, digest_of, tree_digest
from redhand.authoring.importing.harbor.convert import convert_harbor
from redhand.authoring.importing.harbor.source import is_task
from redhand.authoring.importing.humaneval import convert_problem
from redhand.authoring.importing.swebench import Instances
from redhand.authoring.mining.trial import first_error
from redhand.authoring.sandboxes import TaskSandboxes
from redhand.authoring.validate import validate
from redhand.authoring.writing import check_unused, drafted, slug
from redhand.errors import RedhandError, SandboxFault
from redhand.model import Task
from redhand.shadow import read_folder
from redhand.taskfile import load_task
from redhand.taskfile.reading import read_json_lines, read_text

MAX_FILE_MB = 1024
MAX_DEPTH = 6
_MARK = ".imported"  # In a task's folder: the digest of what it was made from.
_KINDS = "Harbor or Terminal-Bench tasks, exercises, or a JSON or JSONL file"


@dataclass(frozen=True)
class Result:
    origin: str
    task: Path | None = None
    notes: Sequence[str] = ()
    error: RedhandError | None = None

    @property
    def reason(self) -> str:
        return self.error.reason if isinstance(self.error, Refused) else "its files are not valid"


@dataclass(frozen=True)
class Importer:
    out: Path
    sandboxes: TaskSandboxes
    repository: Path | None = None  # For SWE-bench instances, as is `setup`.
    setup: str | None = None
    validates: bool = False

    def run(self, paths: Sequence[Path]) -> Iterator[tuple[Result, int]]:
        """Each task's result, in order, with the number of tasks."""
        with ExitStack() as stack:
            instances = Instances(self.repository, self.setup, self.sandboxes, stack)
            found = [one for path in paths for one in self._find(path, instances)]
            if self.repository and not instances.records:
                raise RedhandError("--repo is only for SWE-bench instances", "Leave it out.")
            owners = {one.name: one for one in reversed(found)}
            try:
                for result in self.sandboxes.each_task(partial(self._import, owners), found):
                    yield result, len(found)
            except BaseException:
                self.sandboxes.stop()  # Workers read the repositories, which are about to close.
                raise

    def _find(self, path: Path, instances: Instances) -> list[Foreign]:
        if path.is_dir():
            found = list(self._in_folder(path, MAX_DEPTH))
        else:
            found = [self._record(*row, instances) for row in _records(path)]
        if not found:
            raise RedhandError(f"{path} holds no task to import", f"Name {_KINDS}.")
        return found

    def _in_folder(self, folder: Path, depth: int) -> Iterator[Foreign]:
        def digest() -> str:
            return tree_digest(read_folder(real))

        real = folder.resolve()
        if is_task(folder):
            convert = partial(convert_harbor, real, self.sandboxes)
            yield Foreign(str(folder), slug(real.name), digest, convert)
        elif exercises.is_exercise(folder):
            convert = partial(exercises.convert_exercise, real)
            yield Foreign(str(folder), slug(exercises.name_of(real)), digest, convert)
        elif quixbugs.is_collection(folder):
            yield from quixbugs.find_programs(folder)
        elif depth and real != self.out.resolve():
            for child in sorted(folder.iterdir()):
                is_loop = child.is_symlink() and real.is_relative_to(child.resolve())
                if child.is_dir() and not (child.name.startswith(".") or is_loop):
                    yield from self._in_folder(child, depth - 1)

    def _record(self, origin: str, record: dict[str, Any], instances: Instances) -> Foreign:
        digest = partial(digest_of, record)
        if "instance_id" in record:
            return Foreign(origin, slug(str(record["instance_id"])), digest, instances.add(record))
        name = slug(str(record.get("task_id", Path(origin).name)))
        return Foreign(origin, name, digest, partial(convert_problem, record))

    def _import(self, owners: dict[str, Foreign], foreign: Foreign) -> Result:
        folder = self.out / foreign.name
        try:
            if (owner := owners[foreign.name]) is not foreign:
                raise Refused("its name is taken", f"by {owner.origin}", "Use another --out.")
            mark = f"{foreign.digest()}\n"
            if (folder / _MARK).is_file() and read_text(folder / _MARK) == mark:
                if self.validates:  # The earlier import may not have.
                    self._validate(load_task(folder))
                return Result(foreign.origin, folder, ["imported before"])
            try:
                check_unused(folder)
            except RedhandError as error:
                raise Refused("its name is taken", error.cause, error.remedy) from error
            draft = foreign.convert()
            with drafted(folder, draft.keys, {**draft.files, _MARK: mark}) as task:
                if self.validates:
                    self._validate(task)
        except SandboxFault:
            raise
        except RedhandError as error:
            return Result(foreign.origin, error=error)
        return Result(foreign.origin, folder, draft.notes)

    def _validate(self, task: Task) -> None:
        self.sandboxes.tell(f"Validating {task.id}")
        for problem in validate(task, self.sandboxes).problems:
            is_build = problem.message.startswith(("the set-up", "building", "cannot pull"))
            detail = f"{problem.message} {first_error(problem.output)}".strip()
            raise Refused("cannot be built here" if is_build else "does not validate", detail)


def summary(results: Sequence[Result]) -> Iterator[str]:
    reasons = Counter(result.reason for result in results if result.error)
    yield f"\nImported {len(results) - reasons.total()} of {len(results)} tasks"
    yield from (f"{count:>6}  refused: {reason}" for reason, count in reasons.most_common())


def _records(path: Path) -> list[tuple[str, dict[str, Any]]]:
    """From JSONL, or from JSON that is one record, a list of them, or records by their ids."""
    if path.suffix in (".gz", ".parquet"):
        raise RedhandError(f"{path} is not a text file", "Unpack it, or convert it to JSONL.")
    text = read_text(path, limit_mb=MAX_FILE_MB).strip()
    try:
        whole = json.loads(text)
    except (ValueError, RecursionError) as error:
        if text.startswith("[") or text.partition("\n")[0].strip() == "{":
            raise RedhandError(f"{path} is not valid JSON: {error}", "Correct it.") from error
        return [(f"{path}:{n}", row) for n, row in read_json_lines(path, limit_mb=MAX_FILE_MB)]
    if isinstance(whole, dict):
        is_keyed = all(isinstance(value, dict) for value in whole.values())
        whole = [{"instance_id": k, **v} for k, v in whole.items()] if is_keyed else [whole]
    if not (isinstance(whole, list) and all(isinstance(row, dict) for row in whole)):
        raise RedhandError(f"{path} holds something other than JSON objects", f"Name {_KINDS}.")
    return [(f"{path}:{number}", row) for number, row in enumerate(whole, start=1)]

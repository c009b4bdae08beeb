"""What travels between the `redhand` process and its workers in place of a shared disk."""

import io
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from redhand.model import MemoryTree, Task
from redhand.run.plan import Plan
from redhand.shadow import read_folder, write_tree


@dataclass(frozen=True)
class PlanParcel:
    plan: Plan
    task_files: Mapping[str, MemoryTree]

    @classmethod
    def pack(cls, plan: Plan) -> "PlanParcel":
        return cls(plan, {task.id: read_folder(task.root) for task in plan.tasks})

    def unpack(self, folder: Path) -> Plan:
        tasks = (
            self._unpack_task(task, folder / str(number) / task.root.name)
            for number, task in enumerate(self.plan.tasks)
        )
        return replace(self.plan, tasks=tuple(tasks))

    def _unpack_task(self, task: Task, root: Path) -> Task:
        write_tree(self.task_files[task.id], root)
        dockerfile = task.dockerfile and root / task.dockerfile.relative_to(task.root)
        return replace(task, root=root, dockerfile=dockerfile)


def pack_folder(folder: Path) -> bytes:
    """For attempt folders, which the harness wrote. Git needs its empty folders too."""
    parcel = io.BytesIO()
    with ZipFile(parcel, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        # `ungraded.json` comes last, so that it never lies there without the snapshots it names.
        for path in sorted(folder.rglob("*"), key=lambda path: path.suffix == ".json"):
            archive.write(path, path.relative_to(folder))
    return parcel.getvalue()


def unpack_folder(parcel: bytes, folder: Path) -> None:
    with ZipFile(io.BytesIO(parcel)) as archive:
        archive.extractall(folder)

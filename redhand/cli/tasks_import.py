import shlex
from pathlib import Path

import click

from redhand.authoring.sandboxes import TaskSandboxes
from redhand.cli.tasks_shared import FOLDER, print_lines, tell, with_sandboxes
from redhand.errors import RedhandError
from redhand.text import one_line


@click.command("import")
@click.argument(
    "paths",
    metavar="PATH...",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, path_type=Path),
)
@click.option("--out", type=FOLDER, metavar="DIR", default="imported-tasks", help="Where tasks go.")
@click.option(
    "--repo",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="For SWE-bench: a clone, or a folder of clones.  [default: the published images]",
)
@click.option(
    "--setup",
    metavar="SHELL",
    help="With --repo, the install command.  [default: worked out from the project's files]",
)
@click.option(
    "--validate", is_flag=True, help="Build and validate each task, and refuse those that fail."
)
@with_sandboxes
def import_tasks(
    sandboxes: TaskSandboxes,
    paths: tuple[Path, ...],
    out: Path,
    repo: Path | None,
    setup: str | None,
    validate: bool,
) -> None:
    """Convert tasks from other benchmarks.

    It reads Harbor, Terminal-Bench, SWE-bench, Exercism, QuixBugs and HumanEval. If it is
    interrupted, run it again to continue. Exits with 2 if any task was refused; the others are
    still written.
    """
    from redhand.authoring.importing.importer import Importer, summary  # Slow to import.

    if setup is not None and not (repo and setup.strip()):
        raise RedhandError(
            "--setup needs --repo and a shell command", "Give both, or leave it out."
        )
    results = []
    for result, total in Importer(out, sandboxes, repo, setup, validate).run(paths):
        results.append(result)
        if error := result.error:
            refusal = RedhandError(f"{result.origin}: {error.cause}", error.remedy)
            if total == 1:
                raise refusal from error
            tell(f"[{len(results)}/{total}] Refused {refusal}")
        else:
            tell(f"[{len(results)}/{total}] {result.origin}")
            print_lines(map(one_line, [str(result.task), *(f"  note: {n}" for n in result.notes)]))
    print_lines(summary(results))
    refused = sum(result.error is not None for result in results)
    if refused < len(results):
        step = "run --agent AGENT --tasks" if validate else "tasks validate"
        tell(f"Next, run: redhand {step} {shlex.quote(str(out))}")
    if refused:
        raise RedhandError(
            f"{refused} of {len(results)} tasks were refused", "docs/import.md explains each cause."
        )

"""A run as a whole: which inputs are left to do, and what became of each."""

import dataclasses
import hashlib
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypedDict

import saccade
from saccade.batch._jobs import Job, PathLike

try:
    from tqdm import tqdm

    from saccade.batch._cluster import connect, plan_workers
    from saccade.batch._workers import Crew, Task
except ModuleNotFoundError as missing:
    missing.msg += "; saccade.batch needs an extra: pip install 'saccade[batch]'"
    raise


class Settings(TypedDict, total=False):
    address: str | None
    """A cluster's, as ray.init takes it. By default: the Ray in use, or else a new local one."""
    backend: saccade.Backend | str
    """'auto' puts a worker on each GPU, and on groups of cores where a node has none."""
    threads: int
    """The most cores in a group; 4 by default."""
    progress: bool | None
    """Whether to draw a bar on stderr. By default, only on a terminal."""


@dataclasses.dataclass
class Outcome:
    """What became of one input. It is true if there is a result."""

    input: Any
    """As it was given."""
    path: Path | None
    """The result's file or folder."""
    error: str | None
    """Why there is none."""
    skipped: bool
    """Whether an earlier run made it."""
    _job: Job = dataclasses.field(repr=False)

    def __bool__(self) -> bool:
        return self.path is not None

    @property
    def warnings(self) -> list[str]:
        """What the job found doubtful or left out, such as frames that a scan lost."""
        return [] if self.path is None else self._job.read_warnings(self.path)

    def load(self) -> Any:
        """Reads the result. That of stabilize is its video's path."""
        if self.path is None:
            raise saccade.BadFile(self.error)
        return self._job.load(self.path)


def _paths(job: Job, given: Any) -> tuple[Path, ...]:
    parts = [given] if isinstance(given, str | os.PathLike) else list(given)
    is_right = len(parts) >= 2 if job.paths is None else len(parts) == job.paths
    if not is_right:
        wanted = {1: "a path", 2: "two paths", None: "two paths or more"}[job.paths]
        raise TypeError(f"an input is {given!r}; give {wanted}")
    return tuple(Path(part).absolute() for part in parts)


def _result_name(job: Job, paths: tuple[Path, ...]) -> str:
    """It changes with the options and with any file, so a result that exists is never stale."""
    digest = hashlib.sha256((repr(job) + job.revision).encode())
    for path in paths:
        files = sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]
        for file in files:
            status = file.stat()
            digest.update(ascii((file, status.st_size, status.st_mtime_ns)).encode())
    # Short enough for any file system, at four bytes a letter.
    stems = "-".join(path.stem[:24] for path in paths[:2])
    return f"{stems}-{digest.hexdigest()[:16]}{job.suffix}"


def run(
    job: Job,
    inputs: Iterable[Any],
    output: PathLike,
    address: str | None = None,
    backend: saccade.Backend | str = "auto",
    threads: int = 4,
    progress: bool | None = None,
) -> list[Outcome]:
    if isinstance(inputs, str | os.PathLike):
        raise TypeError(f"the inputs are {inputs!r}; give a list, such as [{inputs!r}]")
    if threads < 1:
        raise ValueError(f"threads is {threads}; give 1 or more")
    backend = saccade.Backend(backend)
    folder = Path(output).absolute()
    folder.mkdir(parents=True, exist_ok=True)

    outcomes = []
    tasks: dict[Path, Task] = {}  # By their results, so that an input given twice runs once.
    for given in inputs:
        paths = _paths(job, given)
        try:
            result = folder / _result_name(job, paths)
        except OSError as error:
            outcomes.append(Outcome(given, None, f"{error.filename}: {error.strerror}", False, job))
            continue
        outcomes.append(Outcome(given, result, None, result.exists(), job))
        if not outcomes[-1].skipped:
            tasks[result] = Task(paths, result)
    if not tasks:
        return outcomes

    failures: dict[Path, str] = {}
    with (
        tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as scratch,
        connect(address),
        Crew(job, backend, Path(scratch), plan_workers(backend, threads)[: len(tasks)]) as crew,
        tqdm(
            total=len(outcomes),
            initial=len(outcomes) - len(tasks),
            unit="input",
            disable=None if progress is None else not progress,
        ) as bar,
    ):
        for task, failure in crew.run(tasks.values()):
            if failure is not None:
                failures[task.result] = failure
                bar.set_postfix(failed=len(failures))
            bar.update()
    for outcome in outcomes:
        if outcome.path in failures:
            outcome.error = failures[outcome.path]
            outcome.path = None
    return outcomes

"""The long-lived actors, and the loop that keeps them busy and replaces those that die."""

import collections
import dataclasses
import os
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import ray
from ray.exceptions import RayActorError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

import saccade
from saccade.batch._cluster import Place
from saccade.batch._jobs import Job

# How often an input may lose its worker, or a worker die while it starts.
_MOST_TRIES = 3


@dataclasses.dataclass
class Task:
    paths: tuple[Path, ...]
    result: Path
    tries: int = 0


class SpoiledDeviceError(Exception):
    """After a driver's error, only a new process is sure to get a working GPU."""


class Worker:
    def start(self, job: Job, backend: saccade.Backend, threads: int, scratch: Path) -> None:
        if not scratch.is_dir():
            raise saccade.BadFile(
                f"{scratch.parent}: the node {ray.util.get_node_ip_address()} does not see it; "
                "give a folder that all nodes share"
            )
        # Ray names an AMD worker's GPU to HIP alone, and ROCm's OpenCL reads another variable.
        if gpus := os.environ.get("HIP_VISIBLE_DEVICES"):
            os.environ["GPU_DEVICE_ORDINAL"] = gpus
        self._job = job
        self._scratch = scratch
        self._compute = job.start(saccade.Device(backend=backend, threads=threads))

    def run(self, task: Task) -> str | None:
        """Returns why the input failed. A failure to write raises, and ends the run."""
        partial = self._scratch / uuid.uuid4().hex
        try:
            result = self._compute(*task.paths, **({"output": partial} if self._job.writes else {}))
        except saccade.DeviceFailure as failure:
            raise SpoiledDeviceError(str(failure)) from None
        except (saccade.Error, MemoryError) as failure:
            return str(failure)
        self._job.save(result, partial)
        # A worker that was given up for lost may have finished after all.
        if not task.result.exists():
            partial.rename(task.result)
        return None


@dataclasses.dataclass(eq=False)
class _Member:
    place: Place
    actor: Any
    capacity: int
    failed_starts: int
    is_ready: bool = False
    tasks: list[Task] = dataclasses.field(default_factory=list)

    def can_take(self, task: Task) -> bool:
        # One that has lost a worker runs alone, so that it cannot take others with it again.
        if self.tasks and (task.tries > 0 or self.tasks[0].tries > 0):
            return False
        return self.is_ready and len(self.tasks) < self.capacity


class Crew:
    def __init__(
        self, job: Job, backend: saccade.Backend, scratch: Path, places: list[Place]
    ) -> None:
        self._job = job
        self._backend = backend
        self._scratch = scratch
        self._members: list[_Member] = []
        # What each answer that is awaited is about. No task means the worker's start.
        self._awaited: dict[Any, tuple[_Member, Task | None]] = {}
        for place in places:
            self._hire(place, failed_starts=0)

    def __enter__(self) -> "Crew":
        return self

    def __exit__(self, *exception: object) -> None:
        for member in self._members:
            ray.kill(member.actor)

    def run(self, tasks: Iterable[Task]) -> Iterator[tuple[Task, str | None]]:
        """Gives each task as it ends, with its failure or None."""
        waiting = collections.deque(tasks)
        while waiting or any(member.tasks for member in self._members):
            self._hand_out(waiting)
            (answer,), _ = ray.wait(list(self._awaited))
            member, task = self._awaited.pop(answer)
            try:
                failure = ray.get(answer)
            except (RayActorError, SpoiledDeviceError) as loss:
                cause = str(getattr(loss, "cause", None) or "the process or its node died")
                for lost in self._replace(member, cause):
                    lost.tries += 1
                    if lost.tries < _MOST_TRIES:
                        waiting.append(lost)
                    else:
                        yield lost, f"{lost.paths[0]}: it lost {lost.tries} workers: {cause}"
                continue
            except RayTaskError as error:
                raise error.cause from None
            if task is None:
                member.is_ready = True
            else:
                member.tasks.remove(task)
                yield task, failure

    def _hand_out(self, waiting: collections.deque[Task]) -> None:
        while waiting:
            free = [member for member in self._members if member.can_take(waiting[0])]
            if not free:
                return
            member = min(free, key=lambda member: len(member.tasks))
            task = waiting.popleft()
            member.tasks.append(task)
            self._awaited[member.actor.run.remote(task)] = member, task

    def _hire(self, place: Place, failed_starts: int) -> None:
        threads = max(place.cores, 1)
        # One more than can run, so that the next is at hand.
        capacity = threads + 1 if self._job.overlaps else 1
        actor = (
            ray.remote(Worker)
            .options(
                num_cpus=place.cores,
                num_gpus=place.gpus,
                max_concurrency=capacity,
                scheduling_strategy=NodeAffinitySchedulingStrategy(place.node, soft=True),
            )
            .remote()
        )
        member = _Member(place, actor, capacity, failed_starts)
        self._members.append(member)
        started = member.actor.start.remote(self._job, self._backend, threads, self._scratch)
        self._awaited[started] = member, None

    def _replace(self, member: _Member, cause: str) -> list[Task]:
        """Returns the tasks that it had. Its successor waits until Ray has room for it."""
        ray.kill(member.actor)
        self._members.remove(member)
        self._awaited = {key: about for key, about in self._awaited.items() if about[0] != member}
        failed_starts = 0 if member.is_ready else member.failed_starts + 1
        if failed_starts == _MOST_TRIES:
            raise saccade.DeviceFailure(f"a worker could not start, {failed_starts} times: {cause}")
        self._hire(member.place, failed_starts)
        return member.tasks

"""Where a campaign's tasks run, and how many at a time."""

import re
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from ..errors import InputError, suggest

QUEUES = ("slurm", "pbs")
_Count = Annotated[int, Field(ge=1, le=1000)]
_Word = Annotated[str, Field(pattern=r"^[\w.:@,/-]+$")]  # it stands in a job script


class Settings(BaseModel):
    """The keys of a study's ``[cluster]`` table. Those from `interface` on are for a queue.

    Attributes
    ----------
    scheduler
        "local", "slurm", "pbs", or the address of a running Dask scheduler.
    workers
        The most tasks at a time. By default as many as `licences`, or as a given scheduler takes.
    licences
        The most jobs of an outside solver at a time.
    wait
        Seconds that a cluster may be without any worker.
    interface
        The network on which this computer and the workers listen for each other.
    options
        Further arguments of dask-jobqueue's cluster.
    """

    model_config = ConfigDict(frozen=True)

    scheduler: str = "local"
    workers: _Count | None = None
    licences: _Count = 1
    wait: Annotated[float, Field(gt=0)] = 3600.0
    interface: _Word | None = None
    cores: _Count = 1
    memory: Annotated[str, Field(pattern=r"(?i)^\d+(\.\d+)? ?[MGT]i?B$")] = "4GB"
    walltime: Annotated[str, Field(pattern=r"^[\d:-]+$")] = "04:00:00"
    queue: _Word | None = None
    account: _Word | None = None
    options: dict[str, Any] = {}

    @field_validator("scheduler")
    @classmethod
    def _known(cls, name: str) -> str:
        name = name.strip().lower()
        if name not in ("local", *QUEUES) and not re.fullmatch(r"(tcp|tls)://\S+:\d+", name):
            raise ValueError("give local, slurm, pbs, or an address such as tcp://127.0.0.1:8786")
        return name

    def changed(self, keys: dict[str, Any]) -> "Settings":
        """These settings with other values for some keys."""
        for key in keys.keys() - Settings.model_fields.keys():
            raise InputError(f"A cluster has no key '{key}'. {suggest(key, Settings.model_fields)}")
        try:
            return Settings(**self.model_dump() | keys)
        except ValidationError as error:
            fault = error.errors()[0]
            place = " ".join(["Cluster option", *map(str, fault["loc"])])
            raise InputError(f"{place}: {fault['msg'].removeprefix('Value error, ')}.") from None

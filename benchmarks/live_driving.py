"""Running a load of live rigs in a real facility, and timing its trials at a client of the stream."""

import json
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import httpx
import numpy as np
import psutil

from benchmarks.live_generator import Load, Sent
from rigline_services import SERVICES
from tests.servers import Kafka, Postgres, new_database
from tests.system.processes import Facility, Process, six_processes, wait_until

_SKIPPED_AT_ONCE = 10
_PATIENCE = 900


class _GeneratorProcess(Process):
    def command(self) -> list[object]:
        self.run_as["env"]["PYTHONPATH"] = str(Path(__file__).parents[1])
        return [sys.executable, "-m", "benchmarks.live_generator", self.data, str(self.port)]


@contextmanager
def facility_of(mode: str) -> Iterator[Facility]:
    with ExitStack() as stack:
        generator = _GeneratorProcess()
        processes = dict.fromkeys(SERVICES, generator)
        if mode == "kafka":
            kafka, postgres = stack.enter_context(Kafka()), stack.enter_context(Postgres())
            whole = six_processes(kafka.address, stack.enter_context(new_database(postgres.url)))
            processes = whole.processes
            generator.run_as = stack.push(processes["gateway"]).run_as
            stack.push(whole)
        yield stack.enter_context(Facility({**processes, "gateway": generator, "generator": generator}))


class _Client(threading.Thread):
    """Notes when each trial of one load first arrives."""

    def __init__(self, facility: Facility, load: Load) -> None:
        super().__init__(daemon=True)
        self.arrivals: dict[tuple[int, int], tuple[float, float | None, float]] = {}
        """By session and trial: when it arrived, when it was read, and its end in the session's time."""
        self.connected, self.done = threading.Event(), False
        self._url = f"{facility.processes['reporting'].url}/api/v1/reporting/stream"
        self._headers, self._prefix = facility.client.headers, f"{load.name} "

    def run(self) -> None:
        with (
            suppress(httpx.TransportError),
            httpx.stream("GET", self._url, headers=self._headers, timeout=60) as stream,
        ):
            for line in stream.iter_lines():
                self.connected.set()
                if self.done:
                    return
                message = json.loads(line[5:]) if line.startswith("data:") else {}
                if message.get("subject", "").startswith(self._prefix):
                    end = message["trial"]["onset"] + message["trial"]["cue_duration"]
                    key = message["session_id"], message["number"]
                    self.arrivals.setdefault(key, (time.time(), message["read_at"], end))


@dataclass
class Window:
    """Some seconds in real time. Delays are 99th percentiles in seconds, and shares are of all cores."""

    trials: int
    from_read: float
    from_due: float
    megabytes: float
    share: float
    generator_share: float


class Run:
    """One load's sessions, from their opening until `finish`."""

    def __init__(self, facility: Facility, load: Load) -> None:
        self._facility, self.load = facility, load
        self.sent = Sent(0, 0, 0, 0, 0)
        self._client, earlier = _Client(facility, load), facility.total("storage/sessions")
        self._client.start()
        facility.client.timeout = _PATIENCE
        facility.request("POST", "generator/open", asdict(load))
        wait_until(self._client.connected.is_set)
        wait_until(lambda: facility.total("storage/sessions") == earlier + load.rigs)
        wait_until(lambda: facility.total("measures/sessions") > earlier)

    def play(self, seconds: float) -> Window:
        """Run in real time, and time every trial that ends meanwhile."""
        since, (_, cpu_before) = self.sent.seconds, self._usage()
        self._send("play", seconds)
        megabytes, cpu_after = self._usage()
        with suppress(AssertionError):
            self._await_trials(self.sent.trials, 10)
        zero, cores = self.sent.zero, seconds * (os.cpu_count() or 1)
        timed = [each for each in self._client.arrivals.copy().values() if each[2] > since]
        from_due = [at - zero - end for at, _, end in timed]
        from_read = [at - (read_at or zero + end) for at, read_at, end in timed]
        return Window(
            len(timed),
            *(float(np.percentile(delays or [np.inf], 99)) for delays in (from_read, from_due)),
            megabytes,
            (cpu_after - cpu_before - self.sent.busy) / cores,
            self.sent.busy / cores,
        )

    def skip_to(self, seconds: float) -> None:
        """Send every event up to this session time, as fast as their trials come back."""
        while (left := seconds - self.sent.seconds) > 1e-6:
            earlier = self.sent.trials
            self._send("skip", min(left, _SKIPPED_AT_ONCE))
            self._await_trials(earlier, _PATIENCE)
        self._await_trials(self.sent.trials, _PATIENCE)

    def finish(self) -> tuple[int, int]:
        """Close the sessions. Count the events that no complete one has, and trials that never came."""
        facility = self._facility
        facility.request("POST", "generator/close")
        wait_until(lambda: not facility.total("storage/sessions", status="running"), _PATIENCE, 0.2)
        wait_until(lambda: not facility.total("measures/sessions", status="running"), _PATIENCE, 0.2)
        with suppress(AssertionError):
            self._await_trials(self.sent.trials, 10)
        self._client.done = True
        whole = facility.items("storage/sessions", status="complete")
        stored = sum(each["events"] for each in whole if each["subject"].startswith(self.load.name))
        return self.sent.events - stored, self.sent.trials - len(self._client.arrivals)

    def _send(self, action: str, seconds: float) -> None:
        self.sent = Sent(**self._facility.request("POST", f"generator/{action}", seconds=seconds).json())

    def _await_trials(self, count: int, seconds: float) -> None:
        wait_until(lambda: len(self._client.arrivals) >= count, seconds, 0.02)

    def _usage(self) -> tuple[float, float]:
        """Megabytes and CPU seconds of Rigline's own processes and their workers."""
        own = [psutil.Process(each.process.pid) for each in set(self._facility.processes.values())]
        own += [child for process in own for child in process.children(recursive=True)]
        return sum(p.memory_info().rss for p in own) / 1e6, sum(sum(p.cpu_times()[:4]) for p in own)

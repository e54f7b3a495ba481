"""What the benchmarks share: the endpoint, measured processes, and the way figures are printed."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy

from socialeval.models.connections import Connection

LATENCY = 0.2
TURNS = 20
IN_FLIGHT = 100
ROOT = Path(__file__).parents[1]


@dataclass(frozen=True)
class Measured:
    output: str
    seconds: float
    cpu_seconds: float
    megabytes: float


def measure(arguments, **options):
    started = time.monotonic()
    process = subprocess.Popen(list(map(str, arguments)), stdout=subprocess.PIPE, text=True, **options)
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0, output
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Measured(output, time.monotonic() - started, usage.ru_utime + usage.ru_stime, megabytes)


@contextmanager
def running(arguments, **options):
    with subprocess.Popen(list(map(str, arguments)), **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def model(latency=LATENCY):
    """The connection "model", answered by a process of its own."""
    arguments = [sys.executable, "-m", "tests.endpoint", "--latency", latency]
    with running(arguments, stdout=subprocess.PIPE, text=True, cwd=ROOT) as process:
        url = process.stdout.readline().strip()
        Connection.objects.update_or_create(name="model", defaults={"base_url": url})
        yield url


def percentiles(seconds):
    p50, p95, p99 = numpy.percentile(seconds, [50, 95, 99]) * 1000
    return f"p50 {p50:.0f} ms, p95 {p95:.0f} ms, p99 {p99:.0f} ms (n = {len(seconds):,})"


def report(subject, figures):
    print(f"{subject}: {figures}", flush=True)

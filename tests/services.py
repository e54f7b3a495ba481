"""A PostgreSQL and a Redis server of one's own, for tests and benchmarks that stop and start them."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg
import redis

# Debian keeps the server's programs off the path.
_PATH = os.pathsep.join([os.environ["PATH"], *map(str, Path("/usr/lib/postgresql").glob("*/bin"))])
POSTGRES, INITDB, REDIS = (shutil.which(name, path=_PATH) for name in ("postgres", "initdb", "redis-server"))


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Service:
    def __init__(self, url, arguments, ping, crash, **options):
        self.url, self._arguments, self._ping, self._crash = url, arguments, ping, crash
        self._options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, **options}

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.crash()

    def start(self):
        self._process = subprocess.Popen(self._arguments, **self._options)
        wait_for(self._answers)

    def crash(self):
        self._process.send_signal(self._crash)
        self._process.wait()

    def _answers(self):
        assert self._process.poll() is None, f"{self._arguments[0]} did not start"
        with suppress(psycopg.OperationalError, redis.RedisError):
            self._ping()
            return True
        return False


@contextmanager
def postgres():
    # PostgreSQL refuses to run as root.
    user = {"user": "nobody"} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory(prefix="socialeval-postgres-") as folder:
        if user:
            shutil.chown(folder, "nobody")
        setup = [INITDB, "-D", folder, "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"]
        subprocess.run(setup, check=True, stdout=subprocess.DEVNULL, cwd=folder, **user)
        port = free_port()
        url = f"postgres://postgres@127.0.0.1:{port}/postgres"
        arguments = [POSTGRES, "-D", folder, "-p", str(port), "-h", "127.0.0.1", "-k", ""]
        # SIGQUIT is an immediate shutdown: the next start recovers as from a crash.
        with Service(
            url, arguments, lambda: psycopg.connect(url).close(), signal.SIGQUIT, cwd=folder, **user
        ) as service:
            yield service


def redis_server():
    port = free_port()
    url = f"redis://127.0.0.1:{port}/0"
    arguments = [REDIS, "--port", str(port), "--bind", "127.0.0.1", "--save", ""]
    return Service(url, arguments, lambda: redis.Redis.from_url(url).ping(), signal.SIGKILL)

"""Time and peak memory of importing and exporting ratings: python benchmarks/ratings_in_and_out.py"""

import argparse
import json
import os
import random
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

MANAGE = Path(__file__).parents[1] / "manage.py"
RATERS, SEATS, SCALES, TURNS = 5, ("Ann", "Bob"), 5, 10
MOST_MEGABYTES = 500


def write_files(folder: Path, ratings: int) -> None:
    """Rows are shuffled, which is the worst order for an importer that works sheet by sheet."""
    chance = random.Random(0)
    episodes = [f"episode-{n:07}" for n in range(ratings // (RATERS * len(SEATS) * SCALES))]
    turns = [{"speaker": SEATS[n % 2], "text": "A line of ordinary length. " * 4} for n in range(TURNS)]
    with (folder / "episodes.jsonl").open("w") as file:
        file.writelines(json.dumps({"id": key, "turns": turns}) + "\n" for key in episodes)
    rows = [
        f"{key},{seat},rater-{rater},human,scale_{scale},{chance.randint(-5, 5)}\n"
        for key in episodes
        for seat in SEATS
        for rater in range(RATERS)
        for scale in range(SCALES)
    ]
    chance.shuffle(rows)
    (folder / "ratings.csv").write_text("episode,seat,rater,rater_kind,scale,value\n" + "".join(rows))


def measure(folder: Path, command: str) -> tuple[float, float, float]:
    """Seconds on the clock, seconds of processor time, and peak resident megabytes."""
    env = {**os.environ, "SOCIALEVAL_HOME": str(folder), "DATABASE_URL": ""}
    start = time.perf_counter()
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(
            [sys.executable, MANAGE, *command.split()], cwd=folder, env=env, stdout=log, stderr=log
        )
        _, status, used = os.wait4(process.pid, 0)
    if status:
        sys.exit((folder / "log").read_text())
    return time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[100_000, 1_000_000])
    steps = {
        "import episodes": "import episodes.jsonl --study a",
        "import ratings": "import ratings.csv --study a",
        "import them again": "import ratings.csv --study a",
        "export ratings": "export ratings --study a --out out.csv",
        "export archive": "export archive --study a --out out.zip",
        "import archive": "import out.zip --study b",
    }
    peak = 0.0
    for size in parser.parse_args().sizes:
        with TemporaryDirectory() as name:
            folder = Path(name)
            # In a process of its own, since a child's peak memory starts from its parent's.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(write_files, folder, size).result()
            for step, command in steps.items():
                seconds, processor, megabytes = measure(folder, command)
                peak = max(peak, megabytes)
                print(
                    f"{size:>9,}  {step:<18} {seconds:6.1f} s  {processor:6.1f} CPU s  {megabytes:4.0f} MB",
                    flush=True,
                )
            with (folder / "out.csv").open() as out, (folder / "ratings.csv").open() as given:
                assert sum(1 for _ in out) == sum(1 for _ in given)
    if peak > MOST_MEGABYTES:
        sys.exit(f"The peak of {peak:.0f} MB is over {MOST_MEGABYTES} MB.")


if __name__ == "__main__":
    main()

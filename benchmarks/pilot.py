"""`banksman pilot prs` on a large export, beside the cost of only parsing that export."""

import json
import random
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.harness import is_quick

START = datetime(2026, 3, 2, tzinfo=UTC)
AUTHORS = 400
TARGET = "100,000 in under 10 s"


def request(number: int, chance: random.Random) -> dict[str, object]:
    created = START + timedelta(days=chance.uniform(-180, 180))
    wait = timedelta(hours=chance.lognormvariate(2.8, 1))
    is_open = chance.random() < 0.02
    return {
        "number": number,
        "title": f'Revert "Change {number - 1}"' if number % 50 == 0 else f"Change {number}",
        "url": f"https://git.example.com/rooms/pull/{number}",
        "author": {"login": f"user-{chance.randrange(AUTHORS)}", "is_bot": False},
        "state": "OPEN" if is_open else "MERGED",
        "createdAt": f"{created:%Y-%m-%dT%H:%M:%SZ}",
        "mergedAt": None if is_open else f"{created + wait:%Y-%m-%dT%H:%M:%SZ}",
        "additions": chance.randrange(400),
        "deletions": chance.randrange(100),
        "reviews": [
            {
                "author": {"login": "reviewer"},
                "submittedAt": f"{created + wait / 3:%Y-%m-%dT%H:%M:%SZ}",
            }
        ],
    }


def timed(arguments: list[str], folder: Path) -> tuple[float, bytes]:
    began = time.perf_counter()
    done = subprocess.run([sys.executable, *arguments], cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - began, done.stdout


def main() -> None:
    count = 2_000 if is_quick(__doc__) else 100_000

    chance = random.Random(0)
    teams = [f"user-{n},{'pilot' if n % 2 else 'comparison'}" for n in range(AUTHORS)]
    command = f"prs prs.json --teams teams.csv --start {START.date()} --json --html report.html"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "prs.json").write_text(json.dumps([request(n, chance) for n in range(count)]))
        (folder / "teams.csv").write_text("\n".join(["author,group", *teams]))
        baseline, _ = timed(["-c", "import json; json.load(open('prs.json'))"], folder)
        seconds, output = timed(["-m", "banksman", "pilot", *command.split()], folder)

    report = json.loads(output)
    counted = sum(sum(periods.values()) for periods in report["counts"].values())
    assert counted + sum(report["left_out"].values()) == count
    print(f"pilot prs, {count:,} requests by {AUTHORS} authors: {seconds:.2f} s (target: {TARGET})")
    print(f"{seconds / baseline:.1f} times a process that only parses the JSON ({baseline:.2f} s)")


if __name__ == "__main__":
    main()

"""How long `lint` and `check` take as whole commands, beside Python starting and doing nothing."""

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import is_quick

ROOT = Path(__file__).parents[1]
REAL_TOOLS = ROOT.parent / "shared" / "data" / "tools"
TEAM = ROOT / "examples" / "team"


def best_of(runs, *arguments):
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return min(times)


def write_repository(root, files):
    shutil.copytree(TEAM, root)
    suffixes = [".py", ".ts", ".md", ".json", ".yaml"]
    for index in range(files):
        folder = root / "packages" / f"package-{index // 1000}" / f"part-{index // 50}"
        if index % 50 == 0:
            folder.mkdir(parents=True)
        (folder / f"file_{index}{suffixes[index % len(suffixes)]}").touch()
        if index % 1000 == 0:
            text = f"Use uv.\nStart at `{folder.name}/file_{index}.py`.\n"
            (folder.parent / "AGENTS.md").write_text(text)


def commit(root):
    person = ["-c", "user.name=Developer", "-c", "user.email=developer@example.com"]
    for arguments in (["init"], ["add", "--all"], ["commit", "--message=Start"]):
        command = ["git", *person, "-c", "gc.auto=0", *arguments]
        subprocess.run(command, cwd=root, check=True, capture_output=True)


def main():
    runs, files = (1, 500) if is_quick(__doc__) else (5, 50_000)
    idle = best_of(runs, "-c", "pass")
    print(f"{'python -c pass':44} {idle:5.2f} s")

    def measure(title, target, *arguments):
        seconds = best_of(runs, "-m", "banksman", *arguments)
        print(f"{title:44} {seconds:5.2f} s  {seconds / idle:5.1f}x  target under {target:.2f} s")

    with TemporaryDirectory() as scratch:
        tool, repository = Path(scratch, "tool.json"), Path(scratch, "repository")
        definition = {"name": "get_time", "description": "Gets the user's local time."}
        tool.write_text(json.dumps({**definition, "inputSchema": {"type": "object"}}))
        measure("lint, one tool", idle + 0.25, "lint", tool)
        measure("check, examples/team", idle + 0.25, "check", TEAM)
        if lists := sorted(REAL_TOOLS.glob("*.json")):
            count = sum(len(json.loads(path.read_bytes())["tools"]) for path in lists)
            measure(f"lint, {count} real tools", 1, "lint", *lists)
        else:
            print("lint of real tools: not measured, because ../shared/data/tools is absent")
        write_repository(repository, files)
        measure(f"check, {files:,} files outside git", 2, "check", repository)
        commit(repository)
        measure(f"check, {files:,} files in git", 2, "check", repository)
        measure(f"check --base, {files:,} files in git", 2, "check", repository, "--base=HEAD")


if __name__ == "__main__":
    main()

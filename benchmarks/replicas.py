"""A guarded read on PostgreSQL, from one replica and from two at once, beside SQLite."""

import json
import statistics
from concurrent.futures import ThreadPoolExecutor

from benchmarks.guarded import team
from benchmarks.harness import BANKSMAN, Load, Target, is_quick, output, spread
from tests.support.postgres import postgres


def load_together(targets: list[Target], seconds: int) -> list[Load]:
    with ThreadPoolExecutor(len(targets)) as pool:
        return list(pool.map(lambda target: target.load(seconds), targets))


def main() -> None:
    rounds, seconds = (1, 1) if is_quick(__doc__) else (4, 3)
    with (
        postgres() as database,
        team() as local,
        team(store=database.fresh_database()) as shared,
        local.server() as alone,
        shared.server() as first,
        shared.server() as second,
    ):
        setups = {"SQLite": [alone], "One replica": [first], "Two replicas": [first, second]}
        runs: dict[str, list[list[Load]]] = {name: [] for name in setups}
        for target in (alone, first, second):
            target.warm_up()
        for number in range(rounds):
            for name in list(setups)[:: -1 if number % 2 else 1]:
                runs[name].append(load_together(setups[name], seconds))
        verify = [*BANKSMAN, "audit", "verify", "--json", f"--config={shared.config_path}"]
        records = int(json.loads(output(verify))["head"].partition(":")[0])

    rates = {name: [sum(load.per_second for load in run) for run in runs[name]] for name in runs}
    for name, rate in rates.items():
        p99 = statistics.median(max(load.p99_ms for load in run) for run in runs[name])
        print(f"{name:<28}{statistics.median(rate):6.0f} calls a second, p99 {p99:.0f} ms")
    for subject, baseline in [("One replica", "SQLite"), ("Two replicas", "One replica")]:
        ratios = [a / b for a, b in zip(rates[subject], rates[baseline], strict=True)]
        print(f"{f'{subject} / {baseline}':<28}{spread(ratios)}")
    print("PostgreSQL runs on this machine, with fsync off.")
    on_postgresql = runs["One replica"] + runs["Two replicas"]
    answered = sum(load.answered for run in on_postgresql for load in run)
    assert records >= answered, f"{answered} calls left only {records} audit records"


if __name__ == "__main__":
    main()

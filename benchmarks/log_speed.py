"""Time `log:` on 10 million impressions and three policies, and set its intervals against a bootstrap.

python -m benchmarks.log_speed write FOLDER     # the simulated log
python -m benchmarks.log_speed evaluate FOLDER  # every section, in CPU seconds and peak memory
python -m benchmarks.log_speed bootstrap        # one estimate with its interval, on a million rows
"""

import resource
import sys
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import recreport
from benchmarks.calibration.logs import bandit

REQUESTS, SLOTS, RESAMPLES = 1_000_000, 10, 1000
EXAMINATION = 1 / np.arange(1, SLOTS + 1)


def write(folder: Path) -> None:
    rng, rows = np.random.default_rng(0), REQUESTS * SLOTS
    request = np.repeat(np.arange(REQUESTS), SLOTS)
    appeal = rng.random(rows, np.float32)
    columns = {
        "request": request,
        "user": rng.integers(REQUESTS // 5, size=REQUESTS)[request],
        "item": rng.integers(50_000, size=rows),
        "position": np.tile(np.arange(1, SLOTS + 1), REQUESTS),
        "click": 1 * (rng.random(rows) < 0.2 * appeal * np.tile(EXAMINATION, REQUESTS)),
        "first": appeal + rng.random(rows),
        "second": appeal + 2 * rng.random(rows),
    }
    pq.write_table(pa.table(columns), folder / "log.parquet")


def evaluate(folder: Path) -> None:
    systems = {"Logged": "logged", "First": {"score": "first"}, "Second": {"score": "second"}}
    recreport.evaluate(
        log={"path": folder / "log.parquet", "examination": EXAMINATION.tolist()}, systems=systems
    )
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"{time.process_time():.1f} CPU seconds with imports, {gigabytes:.2f} GB")


def bootstrap() -> None:
    """The rival resamples the weighted outcomes of IPS alone. Ours computes every section."""
    rng = np.random.default_rng(0)
    recreport.evaluate(**bandit(rng, 1000).settings())
    drawn = bandit(rng, 1_000_000)
    start = time.process_time()
    recreport.evaluate(**drawn.settings())
    ours, start = time.process_time() - start, time.process_time()
    weighted = (drawn.frame.click * drawn.frame.uniform / drawn.frame.placement).to_numpy()
    np.quantile([rng.choice(weighted, len(weighted)).mean() for _ in range(RESAMPLES)], [0.025, 0.975])
    print(f"recreport {ours:.2f} CPU seconds; {RESAMPLES:,} resamples {time.process_time() - start:.2f}")


if __name__ == "__main__":
    step = {"write": write, "evaluate": evaluate, "bootstrap": bootstrap}[sys.argv[1]]
    step(*map(Path, sys.argv[2:]))

"""Run `python -m benchmarks [ROW…]` from the project's root. docs/performance.md holds the figures."""

import compileall
import platform
import shutil
import subprocess
import traceback
from pathlib import Path

import click
import loky
import psutil

from benchmarks.speed import budgets, cluster, jobs, peers, reports, wide
from benchmarks.speed.bench import Bench
from benchmarks.speed.workspace import WORKSPACE
from recreport.support.cache import PACKAGE

ROWS = {
    row.__name__.replace("_", "-"): row
    for row in (
        *(peers.scoring, peers.bare_query, peers.shuffled, peers.million, peers.statistics, peers.training),
        *(reports.report, reports.large_report, reports.case_study, reports.project, reports.start),
        *(budgets.large_csv, budgets.exposure, budgets.uncertainty, budgets.slices, budgets.counterfactual),
        *(wide.shapes, wide.sections, wide.readers, wide.outputs, wide.explanations),
        *(jobs.jobs, jobs.commands, cluster.dask, cluster.partitioned),
    )
}


@click.command(epilog="\b\nRows:\n" + "\n".join(f"  {name:16}{row.__doc__}" for name, row in ROWS.items()))
@click.argument("rows", nargs=-1, type=click.Choice(list(ROWS)), metavar="[ROW]...")
@click.option("--scale", default=1.0, help="Multiply the numbers of users, for a quick trial.")
@click.option("--runs", default=5, show_default=True, help="Times to run quick work; the median counts.")
@click.option("--data", type=Path, help="A folder that holds ml-1m/ and ml-100k/. [default: download them]")
def main(rows: tuple[str, ...], scale: float, runs: int, data: Path | None) -> None:
    """Time recreport beside its peers, and fail if their answers differ. With no ROW, run them all."""
    # An installed package has its bytecode. A checkout may not, and each command would then compile it.
    compileall.compile_dir(PACKAGE, quiet=1)
    bench = Bench(scale, runs, data)
    memory = psutil.virtual_memory().total / 1e9
    print(
        f"{platform.machine()}, {loky.cpu_count()} cores, {memory:.0f} GB, Python {platform.python_version()}"
    )
    failed = []
    for name in rows or ROWS:
        print(f"\n| {name} | Seconds | Whole process | Peak GB |\n|---|--:|--:|--:|", flush=True)
        try:
            ROWS[name](bench)
        except (AssertionError, subprocess.SubprocessError):
            traceback.print_exc()
            failed.append(name)
    shutil.rmtree(WORKSPACE / "scratch", ignore_errors=True)
    print(f"\nTargets missed: {len(bench.misses)}", *bench.misses, sep="\n- ")
    if failed:
        raise click.ClickException(f"Answers differed, or a tool failed, in: {', '.join(failed)}")


if __name__ == "__main__":
    main()

"""The command line. It exits with 1 if any rate misses its target."""

import click

from benchmarks.calibration.runner import families, print_table

FAMILIES = families()


@click.command()
@click.argument("names", metavar="[FAMILY]...", nargs=-1, type=click.Choice(list(FAMILIES)))
@click.option("--runs", default=1000, show_default=True, help="Simulated studies in each cell.")
@click.option("--match", default="", help="Run only the cells whose name or table's title holds this text.")
def main(names: tuple[str, ...], runs: int, match: str) -> None:
    """Measure how often verdicts and intervals are wrong, in every family of cells or in the named ones."""
    misses = 0
    for name in names or FAMILIES:
        for table in FAMILIES[name]():
            if cells := [cell for cell in table.cells if match in cell.name or match in table.title]:
                misses += print_table(table.title, {cell.name: cell.measure(runs) for cell in cells})
    print(f"Rates that miss their target: {misses}.")
    raise SystemExit(misses > 0)


if __name__ == "__main__":
    main()

"""How often verdicts and intervals are wrong, on simulated studies whose truth is known.

Run `python -m benchmarks.calibration [FAMILY ...] [--runs N] [--match TEXT]`. A family is a module of this
package with a function `tables()`, which returns a list of `runner.Table`.
"""

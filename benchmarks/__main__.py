"""Run us and each peer on the same data, check that the answers agree, and print the ratios."""

import argparse
import os
import platform
from importlib import import_module

SUITES = ("evaluator", "files", "functions", "kafka", "growth", "shapes")


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(SUITES)}; default all")
    chosen = parser.parse_args().suites or SUITES
    if unknown := set(chosen).difference(SUITES):
        parser.error(f"no suite named {', '.join(unknown)}")
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
    print("| Path | stream_eval | Peer or baseline | Ratio |\n|---|---|---|---|")
    for name in chosen:
        for row in import_module(f"benchmarks.suites.{name}").run():
            print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()

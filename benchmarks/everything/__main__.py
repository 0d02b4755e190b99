"""Every feature through every interface, on simulated tables, as one Markdown table.

    python -m benchmarks.everything [--shapes 3000x30 ...] [--features check predict ...] [--rscript Rscript]
    python -m benchmarks.everything growth      one fit of auto in a fresh process: CPU and peak memory
    python -m benchmarks.everything workers     a whole run's wall time on one worker and on two

A shape is ROWSxCOLUMNS, or ROWSxCOLUMNSxLEVELS with a category of that many levels. Times are CPU seconds on
one thread, except in `workers`, which needs an idle machine. A side that would take minutes is skipped.
Run `sequela demo` first, or the first lines will include compiling.
"""

import argparse
import json
import multiprocessing
import tempfile
import time
import warnings
from functools import cache, partial
from pathlib import Path

from threadpoolctl import threadpool_limits

import sequela
from benchmarks.everything import commands, fitting
from benchmarks.everything.bench import Bench, command
from benchmarks.everything.tables import Shape

FEATURES = {
    cases.__name__: cases
    for cases in (
        commands.start_up, commands.reading, commands.check,
        fitting.selectors, fitting.regressors, fitting.classifiers, fitting.candidates,
        fitting.auto, fitting.stacknet, fitting.pruned_stack,
        commands.run, commands.report, commands.predict, commands.explain,
    )
}  # fmt: skip
SHAPES = {
    "features": ["200x20", "3000x30", "3000x30x500", "300x5000", "30000x30", "300000x30"],
    "growth": ["30000x30", "300000x30", "1000000x30"],
    "workers": ["300x30", "3000x30", "30000x30"],
}


def features(benches, names):
    yield "Table", "Feature", "Through", "CPU s", "Beside", "Its CPU s", "Times faster"
    for bench in benches:
        cells, seconds = bench.shape.rows * bench.shape.columns, cache(lambda side: side.seconds())
        for case in (case for name in names for case in FEATURES[name](bench)):
            ours, theirs = (
                seconds(side) if cells <= side.most_cells else None for side in (case.ours, case.peer)
            )
            ratio = _figure(theirs / ours) if ours and theirs else ""
            peer = (case.peer.name, _figure(theirs), ratio) if case.peer.name else ("", "", "")
            yield bench.shape, case.feature, case.ours.name, _figure(ours), *peer
        names = [name for name in names if name != "start_up"]


def growth(benches):
    yield "Table", "CPU s", "Peak MB", "Rows, times the first", "CPU, times", "Memory, times"
    first = None
    for bench in benches:
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            figures = bench.shape.rows, *pool.apply(fitting.fit_auto_afresh, (bench,))
        first = first or figures
        ratios = [value / base for value, base in zip(figures, first, strict=True)]
        yield bench.shape, *map(_figure, [*figures[1:], *ratios])


def workers(benches):
    yield (
        "Table",
        "One worker (s)",
        "Two (s)",
        "Times faster",
        "As commands: one (s)",
        "Two (s)",
        "Times faster",
    )
    for bench in benches:
        sequela.run(bench.study, bench.frame[:200])
        figures = []
        for run in (_run_here, _run_as_command):
            one, two = (_wall_seconds(partial(run, bench, count)) for count in (1, 2))
            figures += [one, two, one / two]
        yield bench.shape, *map(_figure, figures)


def _run_here(bench, count):
    sequela.run(bench.study, workers=count)


def _run_as_command(bench, count):
    command("run", bench.study, "--workers", str(count), "--out", bench.folder / f"run on {count}")


def _wall_seconds(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def _figure(value):
    return "skipped" if value is None else f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _benches(arguments):
    for shape in map(Shape.parse, arguments.shapes or SHAPES[arguments.mode]):
        with tempfile.TemporaryDirectory() as folder:
            yield Bench(shape, Path(folder), arguments.study, arguments.rscript)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("mode", nargs="?", choices=SHAPES, default="features")
    parser.add_argument("--shapes", nargs="+")
    parser.add_argument("--features", nargs="+", choices=FEATURES, default=list(FEATURES))
    parser.add_argument("--study", type=json.loads, default={}, help="further keys for the study, as JSON")
    parser.add_argument(
        "--rscript", help="an Rscript with the classifiers' packages; without it R is skipped"
    )
    arguments = parser.parse_args()
    modes = {"features": partial(features, names=arguments.features), "growth": growth, "workers": workers}
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        for number, line in enumerate(modes[arguments.mode](_benches(arguments))):
            print("|", " | ".join(map(str, line)), "|", flush=True)
            if not number:
                print("|---" * len(line) + "|")


if __name__ == "__main__":
    main()

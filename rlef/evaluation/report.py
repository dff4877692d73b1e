"""A comparison as one HTML page that needs no other file, no network and no script."""

import jinja2

from ... import __version__
from ...files.source import PathLike
from ...files.writing import write_text
from . import charts, tables
from .comparison import Comparison
from .showcases import example_groups


def write_report(comparison: Comparison, path: PathLike) -> None:
    results = comparison.results()
    answers = {name: comparison.answers(name) for name in comparison.outcomes}
    lengths = {
        "tokens in the completion": {
            name: [a.tokens for a in found if a.tokens is not None]
            for name, found in answers.items()
        },
        "words in the trace": {
            name: [a.trace.words for a in found if a.trace] for name, found in answers.items()
        },
    }
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    with charts.chart_style():
        page = environment.get_template("report.html").render(
            version=__version__,
            results=results,
            headline=tables.headline(results),
            accuracy=[
                (tables.accuracy_table(results, name), charts.top_k_chart(results, name))
                for name in tables.CONVENTION_TITLES
            ],
            passes=tables.pass_table(results),
            misses=tables.misses_table(results),
            experiments=tables.experiment_tables(results),
            answers=tables.answers_table(results),
            costs=tables.costs_table(results),
            cost_charts={
                label: charts.cost_chart(results, key) for key, (label, _) in tables.COSTS.items()
            },
            length_charts={
                label: charts.length_chart(results, found, label)
                for label, found in lengths.items()
            },
            trace_chart=charts.trace_chart(results),
            groups=list(example_groups(comparison)),
            miss_labels=tables.MISS_LABELS,
        )
    write_text(path, page)

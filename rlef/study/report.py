"""A study's report: one HTML page, its figures as JSON, and the Pareto plot as a picture."""

from collections.abc import Mapping
from typing import Any

from ... import __version__
from ...errors import InputError
from ...files.writing import atomic_write, write_json, write_page
from ..evaluation import charts
from ..evaluation.evaluating import Evaluation
from ..evaluation.report import TEMPLATES, showcases, trace_lengths
from ..evaluation.tables import MISS_LABELS, Results, Table, headline, misses_table, number
from . import figures
from .findings import findings
from .folder import StudyFolder, in_turn, is_whole
from .plan import BASELINE, Study


def write_study_report(study: Study, folder: StudyFolder) -> dict[str, Any]:
    """Report on whatever is finished, and return what results.json holds."""
    if not (folder.record.exists() and is_whole(folder.baseline(study))):
        raise InputError(f"{folder.path} holds no answers of this study yet. Run it first")
    folder.refuse_other_targets(study)
    # In turn, or a job that began its report earlier could end it later, with fewer arms.
    with in_turn(folder.path), charts.chart_style():
        results, evaluation = findings(study, folder)
        arms, figures_of = _finished(results), results["evaluation"]
        bar = _runs(results)[BASELINE]["accuracy"]["any_recipe"]["top_1"]["value"]
        drawn = {
            "size": figures.size_figure(arms, bar),
            "pareto": figures.pareto_figure(arms, bar),
            "length": figures.length_figure(arms),
        }
        write_page(
            folder.report,
            TEMPLATES / "study.html",
            version=__version__,
            study=results,
            results=figures_of,
            headline=headline(figures_of),
            arms=arms_table(results),
            comparisons=comparisons_table(results),
            costs=_costs_table(results),
            misses=_by_arm(misses_table(figures_of)),
            charts={name: each and charts.address(each) for name, each in drawn.items()},
            top_k=charts.top_k_chart(figures_of, "any_recipe"),
            pairs=[_pair(each, results, evaluation) for each in results["comparisons"]],
            miss_labels=MISS_LABELS,
        )
        if pareto := drawn["pareto"]:
            if results["rehearsal"]:
                pareto.suptitle("A rehearsal: a tiny model stands in for every arm")
            with atomic_write(folder.plot, binary=True) as file:
                pareto.savefig(file, format="png", dpi=110)
        write_json(folder.results, results)
    return results


def arms_table(results: Results) -> Table:
    runs = _runs(results)
    rows = []
    for arm in [{"name": BASELINE, "k": results["evaluation"]["k"]}, *_finished(results)]:
        run = runs[arm["name"]]
        accuracy = run["accuracy"]["any_recipe"]
        lead = run["difference"] and run["difference"]["any_recipe"]["top_1"]
        rows.append(
            [
                arm["name"],
                str(arm["k"]),
                _interval(accuracy["top_1"], ".3f"),
                *(f"{accuracy[key]['value']:.3f}" for key in (f"top_{_k(arm, results)}", "mrr")),
                _interval(lead, "+.3f"),
                number(run["distinct_sets"]),
                number(run["traces"]["words"] if arm.get("thinking") else None),
            ]
        )
    headers = ["arm", "K", "Top-1", "Top-K", "MRR", "Top-1 less the baseline's", "distinct sets"]
    return Table("Arms", [*headers, "words of reasoning"], rows)


def comparisons_table(results: Results) -> Table:
    """MRR is left out where the lists differ in length, and the traces where neither arm thinks."""
    arms = {arm["name"]: arm for arm in results["arms"]}
    arms[BASELINE] = {"k": results["evaluation"]["k"], "thinking": False}
    rows = []
    for each in results["comparisons"]:
        one, other = arms[each["arm"]], arms[each["against"]]
        traces = each["traces"] if one["thinking"] or other["thinking"] else {}
        rows.append(
            [
                f"{each['arm']} less {each['against']}",
                _interval(each["accuracy"]["top_1"], "+.3f"),
                _interval(each["accuracy"]["mrr"] if one["k"] == other["k"] else None, "+.3f"),
                _interval(traces.get("words"), "+.1f"),
                _interval(traces.get("repetition"), "+.3f"),
            ]
        )
    return Table("Comparisons", ["", "Top-1", "MRR", "words of reasoning", "repetition"], rows)


def _costs_table(results: Results) -> Table:
    columns = {
        "parameters": ("parameters, millions", 1e6),
        "weight_bytes": ("weights, MB", 1e6),
        "peak_memory_bytes": ("peak memory, GB", 1e9),
        "answers_per_second": ("answers a second", 1),
        "tokens_per_second": ("tokens a second", 1),
        "training_cpu_seconds": ("own training, CPU minutes", 60),
    }
    rows = [
        [arm["name"], *(number(arm.get(k) and arm[k] / unit) for k, (_, unit) in columns.items())]
        for arm in [_runs(results)[BASELINE], *_finished(results)]
    ]
    return Table("Costs", ["arm", *(label for label, _ in columns.values())], rows)


def _pair(comparison: Mapping[str, Any], results: Results, evaluation: Evaluation) -> Results:
    """The charts and examples of one comparison."""
    names = [comparison["against"], comparison["arm"]]
    runs = _runs(results)
    shown = results["evaluation"] | {"runs": [runs[n] for n in dict.fromkeys([BASELINE, *names])]}
    judged = {run["name"]: evaluation.judged(run["name"]) for run in shown["runs"]}
    thinks = any(arm["thinking"] for arm in results["arms"] if arm["name"] in names)
    lengths = trace_lengths(judged)
    return {
        "title": f"{comparison['arm']} against {comparison['against']}",
        "top_k": charts.top_k_chart(shown, "any_recipe"),
        "lengths": thinks and charts.length_chart(shown, lengths, "words of reasoning"),
        "traces": thinks and charts.trace_chart(shown),
        "groups": list(showcases({name: judged[name] for name in names}, names[0])),
    }


def _runs(results: Results) -> dict[str, Any]:
    return {run["name"]: run for run in results["evaluation"]["runs"]}


def _finished(results: Results) -> list[figures.Measured]:
    runs = _runs(results)
    return [runs[arm["name"]] | arm for arm in results["arms"] if arm["name"] in runs]


def _k(arm: Mapping[str, Any], results: Results) -> int:
    """The study's reward may count fewer sets than an arm lists."""
    return int(min(arm["k"], results["evaluation"]["k"]))


def _by_arm(table: Table) -> Table:
    """A row for each arm, since they are many."""
    headers, *rows = map(list, zip(table.headers, *table.rows, strict=True))
    return Table(table.title, headers, rows)


def _interval(found: Mapping[str, float] | None, spec: str) -> str:
    if not found:
        return "-"
    return f"{found['value']:{spec}} ({found['low']:{spec}} to {found['high']:{spec}})"

"""A renamed copy of any built-in back end, loaded as a plugin, behaves exactly like it."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from synreason import Normalizer, Scorer, SynreasonError
from synreason.rlef import predict, prepare
from synreason.rlef.generation import Backend, Prompt, Reply, Sampling
from synreason.rlef.generation.predicting import backend_catalog

BUILT_IN = backend_catalog(Scorer().registry).classes
COPIES = {
    name: type(f"copy_{name}", (kind,), {"name": f"copy_{name}", "__module__": __name__})
    for name, kind in BUILT_IN.items()
}
RECIPES = """target,precursors,split,temperature (C)
BaTiO3,BaCO3 + TiO2,train,1100
ZnO,ZnCO3,train,400
"""
MEASURED = ("seconds", "tokens_per_second", "peak_memory_bytes")


class StockCodes(Normalizer):
    name = "stock_codes"

    def __call__(self, text):
        return text.replace("#7", "BaCO3")


@pytest.fixture(params=BUILT_IN)
def name(request):
    return request.param


@pytest.fixture
def chosen(name, request, tmp_path, monkeypatch, loopback_server):
    """What each back end needs in order to answer. vLLM gets as far as being imported."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setitem(sys.modules, "vllm", None)
    Path("lab.csv").write_text(RECIPES)
    prepare("data", sources=["lab.csv"])
    # Only the scorer's own reader knows this code.
    train = Path("data/train.jsonl")
    train.write_text(train.read_text().replace('["BaCO3"', '["#7"', 1))

    def echo(request):
        choice = {"message": {"content": request.body.decode()}}
        return 200, json.dumps({"choices": [choice]}).encode()

    options = {"concurrency": 1, "extra_body": {"n": 2}}
    return {
        "baseline": dict,
        "openai": lambda: {"model": "m", "base_url": loopback_server(echo), "options": options},
        "transformers": lambda: {"model": request.getfixturevalue("tiny_model")},
        "vllm": lambda: {"model": "m"},
    }[name]()


def behaviour(name, chosen, caplog):
    """All that `predict` shows with this back end, with its name taken out."""
    scorer = Scorer(plugins=[StockCodes, *COPIES.values()], normalizers=["stock_codes"])
    usual = {"data": "data", "prompt": Prompt(user="{target}"), "max_tokens": 4} | chosen
    out, record = Path("run.jsonl"), Path("run.run.json")
    shown = []

    def run(scorer=scorer, **changes):
        try:
            shown.append(predict(["BaTiO3", "ZnO"], scorer=scorer, backend=name, **usual | changes))
        except SynreasonError as error:
            shown.append(error)

    caplog.clear()
    run()
    run(data=None)
    run(samples_per_target=3)
    run(scorer=scorer.with_options(parser="conditions", terms=["temperature"]))
    run(out=out)
    if out.exists():
        stored = json.loads(record.read_text())
        shown += [out.read_text(), {k: v for k, v in stored.items() if k not in MEASURED}]
        out.write_bytes(out.read_bytes().splitlines(keepends=True)[0])
        run(out=out, k=2)
        # As if an earlier version had begun it.
        del stored["settings"][[*stored["settings"]][-4]]
        record.write_text(json.dumps(stored))
        run(out=out)
        out.unlink()
    return repr([shown, caplog.messages]).replace("copy_", "")


def test_in_predict(name, chosen, caplog):
    original = behaviour(name, chosen, caplog)
    assert behaviour(f"copy_{name}", chosen, caplog) == original
    signs = {
        "baseline": ["Suggestion(", "temperature_c=1100", "baseline was trained on", "redone"],
        "openai": ["sample=1", "3 samples a target were asked for"],
        "transformers": ["sample=2", "weights_checksum was None"],
        "vllm": ["vllm is not installed"],
    }
    assert [sign for sign in signs[name] if sign not in original] == []


def test_what_training_asks_of_a_back_end():
    assert [name for name, kind in BUILT_IN.items() if kind.needs_own_process] == ["vllm"]
    assert [name for name, kind in BUILT_IN.items() if not kind.needs_model] == ["baseline"]


def test_a_copy_of_vllm_starts_the_same_engine():
    original, copy = (kind(model="m") for kind in (BUILT_IN["vllm"], COPIES["vllm"]))
    assert copy.engine_arguments(Sampling()) == original.engine_arguments(Sampling())


def test_a_back_end_may_have_an_option_named_revision(recwarn):
    class Hub(Backend):
        name = "hub"

        revision: str

        def generate(self, targets, prompt, sampling):
            return enumerate(Reply(self.revision) for _ in targets)

    assert not recwarn
    chosen = {"backend": "hub", "scorer": Scorer(plugins=[Hub])}
    assert predict("ZnO", options={"revision": "v2"}, **chosen)[0].completion == "v2"
    with pytest.raises(SynreasonError, match="revision: Field required"):
        predict("ZnO", **chosen)


def test_the_documented_back_end(tmp_path):
    page = (Path(__file__).parents[3] / "docs" / "generation.md").read_text("utf-8")
    program = page.partition("## Writing a back end")[2].split("```python\n", 1)[1]
    (tmp_path / "ours.py").write_text(program.partition("\n```\n")[0])
    command = "predict BaTiO3 --plugin ours.py --backend elements -o leave_out=Ba".split()
    printed = subprocess.check_output([sys.executable, "-m", "synreason", *command], cwd=tmp_path)
    assert b"Ti + O" in printed or b"O + Ti" in printed

import json

import pytest

from synreason import ConfigError
from synreason.rlef import predict
from synreason.rlef.dataset.examples import Example
from synreason.rlef.generation import Backend, Reply
from synreason.rlef.generation.run import read_record


class OneSeed(Backend):
    """Knows of one seed a call, and replies with its sampling."""

    name = "seeded"

    def generate(self, targets, prompt, sampling):
        return enumerate(Reply(json.dumps(sampling.model_dump())) for _ in targets)


class EachSeed(OneSeed):
    def generate(self, targets, prompt, sampling, seeds=None):
        assert seeds
        return enumerate(Reply(json.dumps(sampling.model_dump() | {"seed": s})) for s in seeds)


def seeds_of(predictions):
    return [json.loads(each.completion)["seed"] for each in predictions]


@pytest.mark.parametrize("backend", [OneSeed(), EachSeed()])
def test_samples_and_repeated_targets_get_their_own_seeds(backend):
    targets = [Example("ZnO", (("Zn",),), "O-Zn"), "MgO", "ZnO"]
    found = predict(targets, backend=backend, samples_per_target=2, seed=7)
    assert [(each.target, each.sample) for each in found] == [
        *(("MgO", sample) for sample in range(2)),
        *(("ZnO", sample) for sample in range(4)),
    ]
    seeds = seeds_of(found)
    assert seeds == [each.seed for each in found]
    assert (seeds[0], len(set(seeds[2:]))) == (7, 4)
    assert not set(seeds) & set(seeds_of(predict(targets, backend=backend, seed=8)))


@pytest.mark.parametrize("backend", [OneSeed(), EachSeed()])
def test_any_missing_samples_are_made_again_and_more_can_be_added(backend, tmp_path):
    def run(samples, targets=("ZnO", "MgO", "ZnO")):
        found = predict(targets, backend=backend, samples_per_target=samples, out=path)
        return sorted((each.target, each.sample, each.completion) for each in found)

    path = tmp_path / "run.jsonl"
    whole = run(3)
    lines = path.read_bytes().splitlines(keepends=True)
    for kept in (lines[::2], lines[1::2], lines[:3:-1]):
        path.write_bytes(b"".join(kept) + b'{"tar')
        assert run(3, ("MgO", "ZnO", "ZnO")) == whole
    assert set(whole) < set(run(4))
    assert read_record(path).rows == read_record(path).expected_rows == 12
    with pytest.raises(ConfigError, match="samples_per_target was 4, is now 2"):
        run(2)


def test_top_p_reaches_a_back_end_only_when_it_is_set(tmp_path):
    assert "top_p" not in predict("ZnO", backend=OneSeed(), out=tmp_path / "a.jsonl")[0].completion
    assert '"top_p": 0.9' in predict("ZnO", backend=OneSeed(), top_p=0.9)[0].completion
    with pytest.raises(ConfigError, match=r"top_p was None, is now 0\.9"):
        predict("ZnO", backend=OneSeed(), top_p=0.9, out=tmp_path / "a.jsonl")
    with pytest.raises(ConfigError, match="top_p"):
        predict("ZnO", backend=OneSeed(), top_p=90)


def test_greedy_samples_earn_a_warning(caplog):
    predict("ZnO", backend=OneSeed(), temperature=0, samples_per_target=2)
    assert "the same sample each time" in caplog.text

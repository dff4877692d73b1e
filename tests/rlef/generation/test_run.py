import json
import shutil
from pathlib import Path

import pytest

from synreason import ConfigError, InputError, PluginError
from synreason.rlef.dataset.examples import Example
from synreason.rlef.generation import Backend, Prompt, Reply, Sampling, run
from synreason.rlef.generation.run import generate_file, read_record

PROMPT = Prompt(user="{target}")
EXAMPLES = [
    Example(f"{metal}O", ((metal,),), f"{metal}-O") for metal in ("Zn", "Mg", "Ca", "Zn", "Ni")
]


class Echo(Backend):
    """Answers last to first, with text that holds line breaks of every kind."""

    name = "echo"
    free_on_resume = frozenset({"workers"})

    flavour: str = "about"
    workers: int = 1

    def generate(self, targets, prompt, sampling):
        for index in reversed(range(len(targets))):
            yield index, Reply(f"{self.flavour} {targets[index]}·\r\n\u2028\ud800", "stop", 3, 5)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "runs" / "run.jsonl"


def generate(path, examples=EXAMPLES, backend=None, prompt=PROMPT, sampling=None, **more):
    return generate_file(path, examples, backend or Echo(), prompt, sampling or Sampling(), **more)


def targets_in(path):
    return sorted(json.loads(line)["target"] for line in path.read_text("utf-8").splitlines())


def interrupt_after(rows):
    done = []

    def advance(n):
        done.append(n)
        if sum(done) == rows:
            raise KeyboardInterrupt

    return advance


def test_rows_and_record(path):
    record = generate(path)
    assert json.loads(path.read_bytes().splitlines()[0]) == {
        "target": "NiO",
        "references": [["Ni"]],
        "system": "Ni-O",
        "completion": "about NiO·\r\n\u2028\ud800",
        "finish_reason": "stop",
        "prompt_tokens": 3,
        "completion_tokens": 5,
        "sets_asked": 10,
        "answer_format": "sets",
    }
    assert record == read_record(path)
    assert (record.rows, record.expected_rows, record.completion_tokens) == (5, 5, 25)
    assert record.tokens_per_second == pytest.approx(25 / record.seconds)
    assert 1e7 < record.peak_memory_bytes < 1e11
    assert sorted(each.name for each in path.parent.iterdir()) == ["run.jsonl", "run.run.json"]


def test_loading_is_not_timed(path, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(run.time, "perf_counter", lambda: clock[0])

    class Slow(Echo):
        def generate(self, targets, prompt, sampling):
            clock[0] += 100
            return self.answer(super().generate(targets, prompt, sampling))

        def answer(self, replies):
            for reply in replies:
                clock[0] += 2
                yield reply

    with pytest.raises(KeyboardInterrupt):
        generate(path, backend=Slow(), advance=interrupt_after(2))
    record = generate(path, backend=Slow())
    assert (record.seconds, record.tokens_per_second) == (10, 2.5)


def test_a_file_cut_anywhere_resumes_with_no_row_lost_or_repeated(path):
    generate(path)
    whole, expected = path.read_bytes(), targets_in(path)
    line_ends = [place for place, byte in enumerate(whole) if byte == ord("\n")]
    inside_a_character = whole.index("·".encode()) + 1
    for cut in [0, 1, inside_a_character, *line_ends, *(end + 1 for end in line_ends)]:
        path.write_bytes(whole[:cut])
        assert generate(path).rows == 5
        assert targets_in(path) == expected
        assert path.read_bytes().startswith(whole[: whole.rfind(b"\n", 0, cut) + 1])


def test_a_full_disk_names_the_file_and_loses_no_row(path):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    wordy = Echo(flavour="x" * 1_000_000)
    generate(path.with_name("whole.jsonl"), backend=wordy)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2_500_000, limits[1]))
    try:
        with pytest.raises(OSError, match=r"same command resumes.*run\.jsonl"):
            generate(path, backend=wordy)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert read_record(path).rows == 2
    generate(path, backend=wordy)
    assert targets_in(path) == targets_in(path.with_name("whole.jsonl"))


def test_a_finished_run_loads_no_model(path):
    class Unloadable(Echo):
        def generate(self, targets, prompt, sampling):
            raise AssertionError

    record = generate(path)
    assert generate(path, backend=Unloadable(workers=1)) == record


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"sampling": Sampling(temperature=1)}, "sampling.temperature was 0.2, is now 1.0"),
        ({"prompt": Prompt(user="{target}", k=3)}, "prompt.k was 10, is now 3"),
        ({"prompt": Prompt(user="{target}" + "?" * 200)}, "prompt.user differs"),
        ({"backend": Echo(flavour="on")}, "options.flavour"),
        ({"examples": EXAMPLES[:4]}, "targets_checksum differs"),
    ],
)
def test_other_settings_are_refused(path, change, cause):
    with pytest.raises(KeyboardInterrupt):
        generate(path, advance=interrupt_after(2))
    before = path.read_bytes(), read_record(path)
    with pytest.raises(ConfigError, match=cause):
        generate(path, **change)
    assert (path.read_bytes(), read_record(path)) == before
    assert generate(path, backend=Echo(workers=8)).rows == 5


def test_a_run_that_wrote_nothing_may_start_again_under_other_settings(path):
    with pytest.raises(ValueError, match="no such model"):
        generate(path, backend=replying(ValueError("no such model")))
    assert generate(path).rows == 5


def test_somebody_elses_file_is_left_alone(tmp_path):
    (tmp_path / "test.jsonl").write_text("precious")
    with pytest.raises(InputError, match=r"without its test\.run\.json"):
        generate(tmp_path / "test.jsonl")
    assert (tmp_path / "test.jsonl").read_text() == "precious"


@pytest.mark.parametrize("damage", [lambda lines: b"\0\0\n", lambda lines: lines[0]])
def test_a_damaged_or_repeated_line_is_named(path, damage):
    generate(path)
    lines = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(lines[0] + damage(lines) + lines[2])
    with pytest.raises(InputError, match="line 2"):
        generate(path)


def test_one_writer_at_a_time(path):
    def second_writer(n):
        with pytest.raises(InputError, match="another run is writing"):
            generate(path)

    assert generate(path, advance=second_writer).rows == 5


def replying(*replies):
    class Scripted(Backend):
        name = "scripted"

        def generate(self, targets, prompt, sampling):
            for reply in replies:
                if isinstance(reply, Exception):
                    raise reply
                yield reply

    return Scripted()


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        ([], "gave no reply for MgO"),
        ([(0, Reply("again"))], "repeated or made up index 0"),
        ([(1, "text")], "must give a Reply"),
    ],
)
def test_a_faulty_back_end_is_named_and_its_good_rows_kept(path, second, cause):
    with pytest.raises(PluginError, match=f"'scripted' {cause}"):
        generate(path, backend=replying((0, Reply("fine")), *second))
    assert targets_in(path) == ["ZnO"]


def test_a_version_1_run_resumes(tmp_path):
    shutil.copytree(Path(__file__).parent / "version_1", tmp_path, dirs_exist_ok=True)
    assert read_record(tmp_path / "run.jsonl").tokens_per_second == 10
    assert generate(tmp_path / "run.jsonl", EXAMPLES[:2]).completion_tokens == 10
    assert targets_in(tmp_path / "run.jsonl") == ["MgO", "ZnO"]


class Revised(Echo):
    """A later version, which records its method."""

    needs_model = False
    is_deterministic = True

    def identity(self):
        return {"method": "new"}

    def generate(self, targets, prompt, sampling):
        return enumerate(Reply("new") for _ in targets)


def stored(path):
    return {each.name: each.read_bytes() for each in path.parent.iterdir()}


def completions_in(path):
    return [json.loads(line)["completion"] for line in path.read_bytes().splitlines()]


def test_an_earlier_versions_unfinished_file_is_redone_whole_or_not_at_all(path, caplog):
    class Costly(Revised):
        needs_model = True

    with pytest.raises(KeyboardInterrupt):
        generate(path, advance=interrupt_after(2))
    before = stored(path)
    with pytest.raises(ConfigError, match="method was None"):
        generate(path, backend=Costly())
    with pytest.raises(ConfigError, match=r"options\.flavour"):
        generate(path, backend=Revised(flavour="on"))
    with pytest.raises(KeyboardInterrupt):
        generate(path, backend=Revised(), advance=interrupt_after(4))
    assert stored(path) == before

    record = generate(path, backend=Revised())
    assert "redone from the start" in caplog.text
    assert (record, record.settings["method"], record.rows) == (read_record(path), "new", 5)
    assert completions_in(path) == ["new"] * 5
    assert stored(path).keys() == before.keys()

    # Killed before the record was replaced too.
    path.with_name("run.run.json").write_bytes(before["run.run.json"])
    assert generate(path, backend=Revised()).settings == record.settings
    assert completions_in(path) == ["new"] * 5


def test_an_earlier_versions_finished_file_is_left_as_it_is(path, caplog):
    record = generate(path)
    before = stored(path)
    assert generate(path, backend=Revised()) == record
    assert "left as it is" in caplog.text
    with pytest.raises(ConfigError, match="no sample can be added"):
        generate(path, backend=Revised(), samples_per_target=2)
    assert stored(path) == before


def test_a_newer_record_is_refused(tmp_path):
    (tmp_path / "run.run.json").write_text('{"format_version": 2}')
    with pytest.raises(InputError, match="newer"):
        read_record(tmp_path / "run.jsonl")


def test_rows_whose_time_was_lost_to_a_kill_do_not_raise_the_speed(path):
    with pytest.raises(KeyboardInterrupt):
        generate(path, advance=interrupt_after(3))
    unsaved = read_record(path).model_copy(update={"rows": 0, "seconds": 0.0})
    run.write_record(path, unsaved)
    record = generate(path)
    assert record.rows == 5
    assert record.answers_per_second == pytest.approx(2 / record.seconds)

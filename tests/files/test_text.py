import gzip
import io
import sys

import pytest

from synreason import InputError
from synreason.files.source import HEAD_BYTES
from synreason.files.text import read_json, read_text
from synreason.files.versions import check_version

TEXT = "LiOH·H2O at 900 °C, Größe\nsecond line\n"


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_any_usual_encoding_gives_the_same_text(tmp_path, encoding, newline):
    path = tmp_path / "a.txt"
    path.write_bytes(TEXT.replace("\n", newline).encode(encoding))
    assert read_text(path) == TEXT


@pytest.mark.parametrize(
    ("text", "encoding"), [("оксид", "cp1251"), ("LiOH·H2O", "gbk"), ("LiOH・H2O", "shift_jis")]
)
def test_another_code_page_is_refused_rather_than_misread(tmp_path, text, encoding):
    path = tmp_path / "a.txt"
    path.write_bytes(f"first\n{text}\n".encode(encoding))
    assert read_text(path, encoding=encoding) == f"first\n{text}\n"
    with pytest.raises(
        InputError, match=r"line 2: the encoding .* Save the file as UTF-8.*--encoding"
    ):
        read_text(path)


@pytest.mark.parametrize(
    "text", ["Li₂CO₃\nTiO2\nLi₂CO₃\n", '[["Y", "YBa2Cu3O7−δ"]]', "½ O2\n", "", "a\0b,c\nd,e\n"]
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_utf8_is_never_taken_for_something_else(tmp_path, text, encoding):
    path = tmp_path / "a.txt"
    path.write_bytes(text.encode(encoding))
    assert read_text(path) == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("before", [HEAD_BYTES - 1, HEAD_BYTES, 5 * HEAD_BYTES + 9])
def test_the_first_odd_character_may_come_late(tmp_path, monkeypatch, encoding, before):
    text = ("BaCO3,TiO2\n" * before)[:before] + "·H2O at 900 °C\n"
    (tmp_path / "a.txt").write_bytes(text.encode(encoding))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode(encoding))))
    assert read_text(tmp_path / "a.txt") == read_text("-") == text


def test_greek_is_refused_until_its_encoding_is_named(tmp_path):
    text, path = "target,note\nα-Fe2O3,οξείδιο του σιδήρου\n", tmp_path / "a.csv"
    path.write_bytes(text.encode("cp1253"))
    with pytest.raises(InputError, match="--encoding"):
        read_text(path)
    with pytest.raises(InputError, match="line 2: the encoding is not utf-8"):
        read_text(path, encoding="utf-8")
    assert read_text(path, encoding="windows-1253") == text


@pytest.mark.parametrize("between", [0, 10_000])
def test_a_stray_byte_in_utf8_is_refused_by_its_line(tmp_path, between):
    path = tmp_path / "a.txt"
    path.write_bytes(("LiOH·H2O\n" + "BaCO3,TiO2\n" * between).encode() + b"900 \xb0C\n")
    with pytest.raises(InputError, match=f"line {between + 2}: the encoding"):
        read_text(path)


@pytest.mark.parametrize("name", ["klingon", "zip", "rot13"])
def test_an_unknown_encoding_is_named(name):
    with pytest.raises(InputError, match=f"no encoding named '{name}'"):
        read_text(__file__, encoding=name)


def test_a_whole_text_has_a_cap(tmp_path):
    path = tmp_path / "a.txt"
    path.write_bytes(gzip.compress(b"x" * 1_000_000) * 1000)
    with pytest.raises(InputError, match="longer than the cap of 16,000,000 characters"):
        read_text(path)


def test_utf16_cut_in_a_character_is_refused(tmp_path):
    path = tmp_path / "a.txt"
    path.write_bytes(TEXT.encode("utf-16")[:-1])
    with pytest.raises(InputError, match="UTF-16 text is damaged"):
        read_text(path)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{\n"a": 1,\n}', "a comma before the closing }"),
        ('{\n"a": [1', "line 2: the JSON stops before it is complete"),
        ("", "empty"),
        ("[" * 100_000, "nested too deeply"),
        ("1" * 5000, "number that is too long"),
    ],
    ids=["comma", "cut", "empty", "deep", "number"],
)
def test_bad_json_names_its_cause(tmp_path, text, cause):
    path = tmp_path / "a.json"
    path.write_text(text)
    with pytest.raises(InputError, match=cause):
        read_json(path)


def test_a_newer_format_is_refused():
    check_version({"format_version": 1}, "a.json")
    with pytest.raises(InputError, match=r"a\.json: format_version 2 is newer"):
        check_version({"format_version": 2}, "a.json")
    with pytest.raises(InputError, match="whole number"):
        check_version({"format_version": "one"}, "a.json")

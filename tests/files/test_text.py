import gzip
import io
import sys

import pytest

from synreason import InputError
from synreason.files.source import HEAD_BYTES
from synreason.files.text import read_json, read_text
from synreason.files.versions import check_version

TEXT = "LiOH·H2O at 900 °C, Größe\nsecond line\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_any_usual_encoding_gives_the_same_text(tmp_path, caplog, encoding, newline):
    path = tmp_path / "a.txt"
    path.write_bytes(TEXT.replace("\n", newline).encode(encoding))
    assert read_text(path) == TEXT
    assert len(caplog.messages) == (encoding == "cp1252")


@pytest.mark.parametrize("text", ["LiOH·H2O", "½ µm", "±5 °C ® ² ³", "í", "À", "“·” – ‰ €"])
def test_windows_1252_needs_no_naming(tmp_path, text):
    (tmp_path / "a.txt").write_bytes(text.encode("cp1252"))
    assert read_text(tmp_path / "a.txt") == text


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32", "utf-32-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("text", [TEXT, "BaCO3\n", "BaCO3\n" * HEAD_BYTES + TEXT], ids=range(3))
def test_wide_text_needs_no_mark(tmp_path, encoding, newline, text):
    path = tmp_path / "a.txt"
    path.write_bytes(text.replace("\n", newline).encode(encoding))
    assert read_text(path) == read_text(path, encoding=encoding) == text


def test_wide_text_that_its_first_bytes_do_not_show_is_refused(tmp_path):
    (tmp_path / "a.txt").write_bytes(f"目标{TEXT}".encode("utf-16-le"))
    with pytest.raises(InputError, match="--encoding"):
        read_text(tmp_path / "a.txt")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("оксид", "cp1251"),
        ("α-Fe2O3,οξείδιο του σιδήρου", "cp1253"),
        ("LiOH·H2O", "gbk"),
        ("LiOH・H2O", "shift_jis"),
        ("LiOH·H2O", "mac_roman"),
    ],
)
def test_another_code_page_is_never_misread_in_silence(tmp_path, caplog, text, encoding):
    path = tmp_path / "a.txt"
    path.write_bytes(f"first\n{text}\n".encode(encoding))
    assert read_text(path, encoding=encoding) == f"first\n{text}\n"
    with pytest.raises(InputError, match="line 2: the encoding is not utf-8"):
        read_text(path, encoding="utf-8")
    assert not caplog.messages
    ending = read_text(path).strip()[-4:]
    (notice,) = caplog.messages
    assert "read as Windows-1252" in notice and "--encoding" in notice and ending in notice


@pytest.mark.parametrize("unit", ["·", "。", "한", "🔥"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("before", range(HEAD_BYTES - 4, HEAD_BYTES))
def test_no_block_or_sample_cuts_a_character(tmp_path, unit, encoding, before):
    text = "x" * before + unit * 25_000
    (tmp_path / "a.txt").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "a.txt") == text


@pytest.mark.parametrize(
    "text", ["Li₂CO₃\nTiO2\nLi₂CO₃\n", '[["Y", "YBa2Cu3O7−δ"]]', "½ O2\n", "", "a\0b,c\nd,e\n"]
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_utf8_is_never_taken_for_something_else(tmp_path, text, encoding):
    path = tmp_path / "a.txt"
    path.write_bytes(text.encode(encoding))
    assert read_text(path) == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("before", [HEAD_BYTES - 1, HEAD_BYTES, 5 * HEAD_BYTES + 9])
def test_the_first_odd_character_may_come_late(tmp_path, monkeypatch, encoding, before):
    text = ("BaCO3,TiO2\n" * before)[:before] + "·H2O at 900 °C\n"
    (tmp_path / "a.txt").write_bytes(text.encode(encoding))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode(encoding))))
    assert read_text(tmp_path / "a.txt") == read_text("-") == text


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
    with pytest.raises(InputError, match="not utf-16, or the text is damaged"):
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


def test_utf16_joined_to_plain_text_is_refused(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"a,b\n" + "c,d".encode("utf-16") + b"x")
    with pytest.raises(InputError, match="the text is damaged"):
        read_text(tmp_path / "a.txt")


def test_a_newer_format_is_refused():
    check_version({"format_version": 1}, "a.json")
    with pytest.raises(InputError, match=r"a\.json: format_version 2 is newer"):
        check_version({"format_version": 2}, "a.json")
    with pytest.raises(InputError, match="whole number"):
        check_version({"format_version": "one"}, "a.json")

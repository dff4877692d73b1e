import pytest

from synreason import InputError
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
    with pytest.raises(InputError, match=r"line 2: the encoding .* Save the file as UTF-8"):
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

import hashlib
import os
from types import SimpleNamespace

import platformdirs
import pytest
from click.testing import CliRunner

from synreason import InputError
from synreason.cli.main import main
from synreason.files.pinned import PinnedFile, download_pinned, find_pinned
from synreason.rlef.dataset.releases import RELEASES

CONTENT = b"target,precursors\n" + b"ZnO,Zn\n" * 100


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda name: tmp_path / "cache")
    monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda seconds: None))
    monkeypatch.delenv("SYNREASON_DATA_DIR", raising=False)
    return tmp_path / "cache"


@pytest.fixture
def served(loopback_server):
    """A release whose server gives these replies, and then only drops connections."""

    def release(*replies):
        waiting = iter(replies)
        url = loopback_server(lambda request: next(waiting, None))
        return PinnedFile("file.xz", hashlib.sha256(CONTENT).hexdigest(), len(CONTENT), url)

    return release


def test_a_download_is_retried_checked_and_found_again(cache, served):
    cut_short = (200, CONTENT[:100], {"Content-Length": len(CONTENT)})
    release = served((503, b""), cut_short, (200, b"<html>sign in</html>"), (200, CONTENT))
    assert find_pinned(release) is None
    arrived = []
    path = download_pinned(release, arrived.append)
    assert path.read_bytes() == CONTENT
    assert sum(arrived) == len(CONTENT)
    assert find_pinned(release) == path == cache / "file.xz"


@pytest.mark.parametrize(
    ("replies", "cause"),
    [
        ([], "closed connection"),
        ([(404, b"")] * 4, "HTTP 404"),
        ([(200, CONTENT * 2)] * 4, "checksum"),
        ([(200, CONTENT[::-1])] * 4, "checksum"),
    ],
)
def test_a_failed_download_says_where_to_put_the_file(cache, served, replies, cause):
    release = served(*replies)
    with pytest.raises(InputError, match=cause) as raised:
        download_pinned(release)
    assert release.url in str(raised.value)
    assert f"put it in {cache}" in str(raised.value)
    assert not list(cache.iterdir())


def test_a_download_stops_once_it_is_too_long(cache, served):
    arrived = []
    with pytest.raises(InputError, match="checksum"):
        download_pinned(served(*[(200, bytes(5_000_000))] * 4), arrived.append)
    assert sum(arrived) < 100_000


@pytest.mark.parametrize("scheme", ["socks5", "socks", "ftp", "http"])
def test_a_proxy_that_cannot_be_used_is_named_in_one_line(
    cache, served, loopback_server, tmp_path, monkeypatch, scheme
):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    proxy = loopback_server(lambda request: None)
    monkeypatch.setenv("ALL_PROXY", proxy.replace("http://", f"{scheme}://me:secret@"))
    monkeypatch.setitem(RELEASES, "solid-state", served((200, CONTENT)))
    result = CliRunner().invoke(main, ["data", "prepare", "--out", str(tmp_path / "out")])
    _, error = result.stderr.splitlines()
    assert result.exit_code == 1
    assert error.startswith("Error: could not download") and "secret" not in error
    assert "ALL_PROXY can't be used" in error or scheme == "http"


def test_a_damaged_copy_in_the_cache_is_fetched_again(cache, served):
    cache.mkdir()
    (cache / "file.xz").write_bytes(CONTENT[:10])
    assert find_pinned(served()) is None
    assert download_pinned(served((200, CONTENT))).read_bytes() == CONTENT


def test_the_users_own_copy_is_checked_and_never_replaced(cache, served, tmp_path, monkeypatch):
    monkeypatch.setenv("SYNREASON_DATA_DIR", str(tmp_path))
    (tmp_path / "file.xz").write_bytes(CONTENT)
    assert find_pinned(served()) == tmp_path / "file.xz"
    (tmp_path / "file.xz").write_bytes(b"other")
    with pytest.raises(InputError, match="not the published file"):
        find_pinned(served())


def test_a_file_in_a_sub_folder_comes_from_its_own_path(cache, loopback_server, monkeypatch):
    url = loopback_server(lambda request: (200 if request.path == "/data/a.json" else 404, CONTENT))
    checksum = hashlib.sha256(CONTENT).hexdigest()
    release = PinnedFile("theirs/b.json", checksum, len(CONTENT), url, "data/a.json")
    assert download_pinned(release) == find_pinned(release) == cache / "theirs" / "b.json"
    monkeypatch.setenv("SYNREASON_DATA_DIR", str(cache.rename(cache.with_name("own"))))
    assert find_pinned(release) == cache.with_name("own") / "theirs" / "b.json"


def test_the_command_downloads_once(cache, served, tmp_path, monkeypatch):
    monkeypatch.setitem(RELEASES, "solid-state", served((200, CONTENT)))
    command = ["data", "prepare", "--out", str(tmp_path / "out"), "--json"]
    first, second = (CliRunner().invoke(main, command) for _ in range(2))
    assert '"rows_kept": 100' in first.stdout == second.stdout
    assert "Downloading" in first.stderr
    assert "Downloading" not in second.stderr


@pytest.mark.parametrize("release", RELEASES.values(), ids=list(RELEASES))
def test_the_pins_are_those_of_the_published_files(data_dir, release):
    assert find_pinned(release) == data_dir / release.file_name
    assert (data_dir / release.file_name).stat().st_size == release.size

import sys

import pytest

from docscore.transforms import storage
from docscore.transforms.core.errors import UsageError


def test_listing_gives_a_file_or_all_below_a_folder(folder):
    for name in ("a/2", "a/b c/ü#1?", "ab", "a/1"):
        storage.write_bytes(f"{folder}/{name}", b"abc")
    below = [(f"{folder}/a/{name}", 3) for name in ("1", "2", "b c/ü#1?")]
    assert storage.list_files(f"{folder}/a") == storage.list_files(f"{folder}/a/") == below
    assert storage.list_files(f"{folder}/ab") == [(f"{folder}/ab", 3)]
    assert storage.list_names(f"{folder}/a") == ["1", "2", "b c"]
    assert storage.list_files(f"{folder}/none") == storage.list_names(f"{folder}/none") == []
    assert storage.exists(f"{folder}/ab")
    assert not storage.exists(f"{folder}/a")


def test_reading_gives_just_the_bytes_asked_for(folder):
    with storage.open_output(f"{folder}/new/file", durable=True) as file:
        file.write(b"0123456789")
    path = f"{folder}/new/file"
    spans = [(0, None), (4, None), (0, 1), (2, 3), (5, 0)]
    expected = [b"0123456789", b"456789", b"0", b"234", b""]
    assert [storage.read_bytes(path, *span) for span in spans] == expected
    with storage.open_input(path) as file:
        assert (file.size(), file.read_at(2, 3), file.read_at(99, 8)) == (10, b"34", b"89")


@pytest.mark.parametrize("read", [storage.read_bytes, storage.open_input])
def test_a_missing_file_is_named(folder, read):
    with pytest.raises(FileNotFoundError, match="absent"):
        read(f"{folder}/absent")


def test_only_the_first_creation_counts(folder):
    for text in ("first", "second"):
        storage.create_once(f"{folder}/runs/1", text.encode(), draft=f"{folder}/drafts/{text}")
    assert storage.read_bytes(f"{folder}/runs/1") == b"first"


def test_a_repeated_move_does_not_overwrite_newer_data(folder):
    source, target = f"{folder}/staged", f"{folder}/table/date=2026-03-02/data"
    storage.write_bytes(target, b"old")
    storage.write_bytes(source, b"new")
    storage.move(source, target)
    assert (storage.exists(source), storage.read_bytes(target)) == (False, b"new")
    storage.write_bytes(target, b"newer")
    storage.move(source, target)
    assert storage.read_bytes(target) == b"newer"


def test_deleting_a_folder_spares_names_that_start_alike(folder):
    for name in ("1/a/b", "1/c", "10/a", "[1]/a"):
        storage.write_bytes(f"{folder}/{name}", b"x")
    for name in ("[1]", "1", "1"):
        storage.delete_folder(f"{folder}/{name}")
    assert storage.list_files(folder) == [(f"{folder}/10/a", 1)]


def test_linked_folders_are_listed_and_a_loop_ends(tmp_path):
    storage.write_bytes(f"{tmp_path}/elsewhere/file", b"x")
    (tmp_path / "input").mkdir()
    (tmp_path / "input/day").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "input/loop").symlink_to(tmp_path / "input")
    assert storage.list_files(f"{tmp_path}/input") == [(f"{tmp_path}/input/day/file", 1)]


def test_without_the_extra_a_cloud_path_says_how_to_install_it(monkeypatch):
    monkeypatch.delitem(sys.modules, "docscore.transforms.storage.gcs", raising=False)
    monkeypatch.setitem(sys.modules, "google.cloud.storage", None)
    with pytest.raises(UsageError, match=r"docscore\[gcp\]"):
        storage.list_files("gs://bucket/input")


def test_another_kind_of_url_is_not_taken_for_a_local_folder():
    with pytest.raises(UsageError, match="a local path or a gs:// one"):
        storage.write_bytes("s3://bucket/out", b"")

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from headsmith.core.serving.status import ChangedError, ServerError
from headsmith.orchestrator.transfer import CHUNK_BYTES, Download, chunks, held_bytes, list_files
from headsmith.v1.head_service_pb2 import FileChunk, FileEntry

LONG = bytes(range(251)) * 800
FILES = {"head.glb": LONG, "empty.txt": b"", "shared/copy.png": LONG, "recipe.json": b"{}"}


def send(download, files, limit=None):
    """One call's worth of transfer, cut off after `limit` chunks. Returns the bytes sent."""
    entries = list_files(files)
    sent = list(chunks(files, entries, held_bytes(download.held_files())))[:limit]
    download.begin(entries)
    for chunk in sent:
        assert len(chunk.data) <= CHUNK_BYTES
        download.add(chunk)
    return sum(len(chunk.data) for chunk in sent)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 9), max_size=4))
def test_a_transfer_that_is_cut_anywhere_resumes_and_repeats_nothing(cuts):
    download = Download()
    sent = sum(send(download, FILES, limit) for limit in [*cuts, None])
    assert download.files() == FILES
    assert sent <= sum(map(len, FILES.values()))


def test_a_file_that_changed_between_calls_starts_again():
    download, changed = Download(), FILES | {"head.glb": LONG[::-1]}
    send(download, FILES, 2)
    send(download, changed)
    assert download.files() == changed


def test_a_corrupt_file_is_refused_and_alone_fetched_again():
    download, files = Download(), {"a": LONG, "b": b"right"}
    download.begin(entries := list_files(files))
    for chunk in chunks(files | {"b": b"wrong"}, entries, {}):
        download.add(chunk)
    with pytest.raises(ChangedError, match=r"the b .* does not match its hash"):
        download.files()
    assert send(download, files) == 5
    assert download.files() == files


def test_an_unfinished_or_unlisted_transfer_gives_no_files():
    download = Download()
    for _ in range(2):
        with pytest.raises(ChangedError, match="before it had sent every file"):
            download.files()
        send(download, FILES, 1)


@pytest.mark.parametrize(
    "names", [["../x"], ["/x"], ["a/b"], ["shared/../x"], ["..\\x"], ["C:x"], [".x"], [""], ["x\n"], ["a", "A"]]
)
def test_a_name_that_could_leave_the_folder_or_collide_is_refused(names):
    with pytest.raises(ServerError):
        Download().begin([FileEntry(name=name) for name in names])


@pytest.mark.parametrize(
    "chunk", [FileChunk(name="b", data=b"1"), FileChunk(name="a", offset_bytes=1), FileChunk(name="a", data=b"123")]
)
def test_a_chunk_that_the_listing_does_not_allow_is_refused(chunk):
    download = Download()
    download.begin(list_files({"a": b"12"}))
    with pytest.raises(ServerError):
        download.add(chunk)

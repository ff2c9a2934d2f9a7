import json

import pytest

from graphs.errors import Failure
from graphs.sources.connectors.contract import Unavailable
from graphs.sources.connectors.drive import Drive
from tests.servers.wikis import DriveServer, drive_error


@pytest.fixture
async def drive(tmp_path):
    async with DriveServer() as server:
        (key := tmp_path / "key.json").write_text(json.dumps(server.key()))
        server.root = server.add("Team", "folder")
        folders = [server.root["webViewLink"]]
        server.options = {"folders": folders, "key_file": key, "api_url": server.url}
        yield server


async def test_it_reads_what_everyone_with_the_folder_may_read(drive, read):
    legal = drive.add("Legal", "folder", parent=drive.root)
    image = b"Terms ![][image1]\n\n[image1]: <data:image/png;base64,AAAA>"
    drive.add("Terms v1.2", "document", image, legal)
    drive.add("Huge", "presentation", None, legal)
    drive.add("notes.txt", "text/plain", b"Notes", drive.root, size="5", md5Checksum="abc")
    drive.add("locked.txt", "text/plain", b"x", drive.root, capabilities={"canDownload": False})
    drive.add("binned.txt", "text/plain", b"x", drive.root, trashed=True)
    drive.add("Elsewhere", "shortcut", parent=drive.root)
    limited = drive.add("Board", "folder", parent=drive.root, inheritedPermissionsDisabled=True)
    drive.add("Minutes", "document", b"Secret", limited)
    drive.faults = [None, drive_error(403, "userRateLimitExceeded")]

    found = await read(Drive, **drive.options)

    assert found.entries.keys() == {"Team/Legal/Terms v1.2", "Team/Legal/Huge", "Team/notes.txt"}
    terms, notes = found.entries["Team/Legal/Terms v1.2"], found.entries["Team/notes.txt"]
    assert (terms.title, terms.suffix, terms.author) == ("Terms v1.2", ".md", "Alice")
    assert (notes.version, notes.size, found.texts[notes.path]) == ("abc", 5, "Notes")
    assert found.texts[terms.path].strip() == "Terms"
    assert type(too_large := found.texts["Team/Legal/Huge"]) is Failure
    assert "10 MB" in str(too_large)


async def test_part_of_a_listing_is_no_listing(drive, read):
    drive.is_incomplete = True
    with pytest.raises(Unavailable, match="only part of Team"):
        await read(Drive, **drive.options)


async def test_the_check_names_what_is_wrong(drive, connect, tmp_path):
    async def check(**changes):
        async with connect(Drive, **drive.options | changes) as connector:
            return await connector.check()

    assert await check() == f"{drive.account} can read Team."
    with pytest.raises(Failure, match=f"Share it with {drive.account}"):
        await check(folders=["not-shared-folder"])
    with pytest.raises(Failure, match="not a service account's key"):
        await check(key_file=tmp_path / "missing.json")

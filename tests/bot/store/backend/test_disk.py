"""DATA_DIR is private, what is acked is on its disk, and what is deleted is not."""

import asyncio
import os
import random
import sqlite3
import threading
import time
from contextlib import closing

import pytest

from bot.settings import Settings
from bot.store.backend import disk
from bot.store.backend.disk import Purger, Syncer, require_lasting_disk, sole_use
from graphs.errors import Failure
from tests.bot.store.erasure.test_forget import SECRET, files_with


async def test_old_and_new_files_are_the_owners_alone(office_with, tmp_path):
    os.umask(0o022)
    folder, outside = tmp_path / "data", tmp_path / "outside"
    outside.touch()
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o755)
    (folder / "link").symlink_to(outside)
    await (await office_with()).ask("hello")
    paths = [path for path in (folder, *folder.rglob("*")) if not path.is_symlink()]
    assert [path.name for path in paths if path.stat().st_mode & 0o077] == []
    assert outside.stat().st_mode & 0o044


async def test_a_host_that_discards_its_disk_is_refused(office_with, monkeypatch):
    monkeypatch.setenv("DYNO", "web.1")
    with pytest.raises(Failure, match=r"DATABASE_URL.*DATA_DIR_PERSISTS"):
        await office_with()
    require_lasting_disk(Settings(data_dir_persists=True))
    require_lasting_disk(Settings(database_url="postgresql://127.0.0.1/footnote"))


async def test_a_message_is_not_acked_until_it_is_synced(office, monkeypatch):
    synced = threading.Event()
    monkeypatch.setattr(os, "fsync", lambda _: synced.wait(5))
    sending = asyncio.create_task(office.mention("hello"))
    await office.slack.until(lambda: office.model.requests)
    assert not sending.done()
    synced.set()
    await sending


async def test_those_who_come_during_a_sync_share_the_next(tmp_path, monkeypatch):
    (log := tmp_path / "log").touch()
    starts = []
    monkeypatch.setattr(os, "fsync", lambda _: (starts.append(time.monotonic()), time.sleep(0.05)))
    syncer = Syncer((log,))
    first = asyncio.create_task(syncer.sync())
    while not starts:  # noqa: ASYNC110
        await asyncio.sleep(0.001)
    committed = time.monotonic()
    await asyncio.gather(first, *(syncer.sync() for _ in range(50)))
    assert len(starts) == 2
    assert starts[1] > committed


@pytest.fixture
def database(tmp_path):
    with closing(sqlite3.connect(tmp_path / "footnote.db")) as connection:
        connection.executescript("PRAGMA journal_mode=WAL; CREATE TABLE t (owner, text)")
        yield connection


async def test_a_large_file_is_vacuumed_only_once_the_bot_has_stopped(
    database, tmp_path, monkeypatch
):
    monkeypatch.setattr(disk, "QUICK_VACUUM_BYTES", -1)
    database.execute("PRAGMA secure_delete=OFF")  # so that copies are sure to be left behind
    chance = random.Random(1)
    for owner in chance.choices(range(30), k=3000):
        text = (SECRET if owner < 20 else "kept") + "." * chance.randrange(900)
        database.execute("INSERT INTO t VALUES (?, ?)", (owner, text))
    database.executescript("DELETE FROM t WHERE owner < 20")
    with sole_use(Settings(data_dir=tmp_path)):
        await Purger(tmp_path).purge()
        assert files_with(tmp_path) == ["footnote.db"]
    await Purger(tmp_path).catch_up()
    assert (files_with(tmp_path), files_with(tmp_path, "kept")) == ([], ["footnote.db"])


async def test_a_purge_waits_for_a_reader_without_holding_up_a_writer(database, tmp_path):
    database.executescript(f"INSERT INTO t VALUES (1, '{SECRET}'); DELETE FROM t")
    with closing(sqlite3.connect(tmp_path / "footnote.db")) as reader:
        reader.executescript("BEGIN; SELECT * FROM t")
        purging = asyncio.create_task(Purger(tmp_path).purge())
        await asyncio.sleep(0.1)
        database.executescript("INSERT INTO t VALUES (2, 'kept')")
        assert not purging.done()
    await purging
    assert files_with(tmp_path) == []

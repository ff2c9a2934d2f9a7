from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from bot.settings import Settings
from bot.store.database import open_database
from bot.store.fence import Fence
from graphs.resources.database import metadata


async def test_the_migrations_make_the_tables_that_the_code_declares(tmp_path, storage):
    async with (
        open_database(Settings(data_dir=tmp_path, **storage), Fence()) as database,
        database.connect() as connection,
    ):
        assert (
            await connection.run_sync(
                lambda c: compare_metadata(MigrationContext.configure(c), metadata)
            )
            == []
        )

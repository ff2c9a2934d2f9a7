from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from bot.settings import Settings
from bot.store.backend.database import open_database, pool_sizes
from graphs.resources.database import metadata


async def test_the_migrations_make_the_tables_that_the_code_declares(tmp_path, storage):
    async with (
        open_database(Settings(data_dir=tmp_path, **storage)) as database,
        database.connect() as connection,
    ):
        assert (
            await connection.run_sync(
                lambda c: compare_metadata(MigrationContext.configure(c), metadata)
            )
            == []
        )


def test_the_pools_add_up_to_the_setting():
    for connections in range(6, 100):
        sizes = pool_sizes(Settings(database_connections=connections))
        assert sizes.queue + sizes.tables + sizes.checkpoints + 1 == connections
        assert min(sizes.queue - 1, sizes.tables, sizes.checkpoints - 1) >= 1

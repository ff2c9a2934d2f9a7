"""What the fork server holds ready, so that a forked worker starts in a fraction of the CPU time.

Importing this module loads all that `footnote run` would, and opens nothing.
"""

import gc
import os
import sys
from importlib import import_module
from pathlib import Path

from bot.cli import main
from bot.engine import NO_BREAKPOINTS, assistant
from graphs.tools.arithmetic import tools as arithmetic

LOADED_ON_DEMAND = [
    "alembic.ddl",
    "bot.app",
    "bot.queue.dbos",
    "bot.queue.lease",
    "graphs.models.providers.openai",
    "langgraph.checkpoint.postgres.aio",
    "langgraph.checkpoint.sqlite.aio",
    "langgraph.store.postgres.aio",
    "langgraph.store.sqlite.aio",
    "openai.resources",
    "sqlalchemy.dialects.postgresql.psycopg",
]


def run_worker(environment, log, products):
    """`footnote run`, which also writes the operands of each multiplication to `products`."""
    os.environ.update(environment)
    os.chdir(log.parent)
    with log.open("a") as file:
        for stream in (1, 2):
            os.dup2(file.fileno(), stream)
    apply = arithmetic._apply

    def noting(a, sign, b):
        with Path(products).open("a") as file:
            print(a, sign, b, file=file)
        return apply(a, sign, b)

    arithmetic._apply = noting
    sys.argv = ["footnote", "run"]
    main()


for name in LOADED_ON_DEMAND:
    import_module(name)
assistant(NO_BREAKPOINTS)
gc.collect()
gc.freeze()

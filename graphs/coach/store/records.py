"""One person's rows. Each query is bound to that person, and nothing can name another."""

import time
from collections.abc import Sequence
from datetime import date, datetime, timedelta, tzinfo
from typing import Any

from sqlalchemy import Select, bindparam, delete, func, select
from sqlalchemy.ext.asyncio import AsyncEngine

from graphs.coach.store import tables
from graphs.coach.store.dedup import DAY, merge
from graphs.coach.training.activity import Activity
from graphs.coach.training.plan import TrainingPlan
from graphs.coach.training.profile import AthleteProfile
from graphs.coach.training.units import Units
from graphs.resources.database import insert, insert_missing, insert_new, overwrite, upsert

_ROW = tables.activities.c
_ORDER = tables.log_order.c


class TrainingRecords:
    """Reads and writes one person's training.

    Every write is safe to repeat, since a step may run again after a crash.
    """

    def __init__(self, database: AsyncEngine, person: str) -> None:
        self.database = database
        self.person = person

    async def between(self, first: date, last: date, zone: tzinfo) -> list[Activity]:
        """Return the activities on the days `first` to `last` in `zone`, oldest first."""
        start, end = (
            int(datetime.combine(day, datetime.min.time(), zone).timestamp())
            for day in (first, last + timedelta(1))
        )
        return await self._started(start, end - 1)

    async def all_activities(self) -> list[Activity]:
        return await self._fetch(self._activities().order_by(_ROW.started))

    async def latest(self, count: int, sport: str | None = None) -> list[Activity]:
        query = self._activities().order_by(_ROW.started.desc(), _ROW.key).limit(count)
        return await self._fetch(query.where(_ROW.sport == sport) if sport else query)

    async def typed(self) -> list[Activity]:
        """Return the sessions that were told in words, the one typed last first."""
        same_session = (_ORDER.person == _ROW.person) & (_ORDER.key == _ROW.key)
        query = (
            self._activities()
            .outerjoin(tables.log_order, same_session)
            .where(_ROW.source == "typed")
        )
        return await self._fetch(
            query.order_by(func.coalesce(_ORDER.number, 0).desc(), _ROW.started.desc())
        )

    async def logged_by(self, request_id: str) -> list[Activity]:
        """Return the sessions that one question logged, and that are still there."""
        keys = select(_ORDER.key).where(_ORDER.person == self.person, _ORDER.request == request_id)
        return await self._fetch(
            self._activities().where(_ROW.key.in_(keys)).order_by(_ROW.started)
        )

    async def first_and_last_day(self, zone: tzinfo) -> tuple[date, date]:
        """Return the days of the oldest and newest activity. There must be at least one."""
        query = select(func.min(_ROW.started), func.max(_ROW.started)).where(
            _ROW.person == self.person
        )
        async with self.database.connect() as connection:
            first, last = (await connection.execute(query)).one()
        return datetime.fromtimestamp(first, zone).date(), datetime.fromtimestamp(last, zone).date()

    async def count(self) -> int:
        async with self.database.connect() as connection:
            query = select(func.count()).where(_ROW.person == self.person)
            return await connection.scalar(query) or 0

    async def profile(self) -> AthleteProfile:
        query = select(tables.profiles.c.profile).where(tables.profiles.c.person == self.person)
        async with self.database.connect() as connection:
            return AthleteProfile.model_validate(await connection.scalar(query) or {})

    async def units(self) -> Units:
        return (await self.profile()).units

    async def plans(self, limit: int | None = None) -> list[TrainingPlan]:
        """Return the saved plans, newest first."""
        column = tables.plans.c
        query = select(column.plan).where(column.person == self.person)
        async with self.database.connect() as connection:
            rows = await connection.scalars(query.order_by(column.number.desc()).limit(limit))
            return [TrainingPlan.model_validate(row) for row in rows]

    async def plan(self) -> TrainingPlan | None:
        return next(iter(await self.plans(limit=1)), None)

    async def add(self, activities: Sequence[Activity]) -> int:
        """Store imported activities without duplicates, and return how many were new."""
        if not activities:
            return 0
        starts = [activity.started for activity in activities]
        stored = await self._started(min(starts) - DAY, max(starts) + DAY)
        new, replaced = merge(stored, activities)
        kept = {each: old._asdict() for each, old in replaced.items() if each.source == "strava"}
        async with self.database.begin() as connection:
            if replaced:
                await connection.execute(
                    delete(tables.activities).where(
                        _ROW.person == self.person, _ROW.key == bindparam("old")
                    ),
                    [{"old": activity.key} for activity in replaced.values()],
                )
            if new:
                await insert_missing(
                    connection,
                    tables.activities,
                    [
                        activity._asdict() | {"person": self.person, "replaced": kept.get(activity)}
                        for activity in new
                    ],
                )
        return len(new) - len(replaced)

    async def log(self, session: Activity, request_id: str | None) -> bool:
        """Add a typed session, whatever it resembles. Return False if it was there already."""
        highest = select(func.coalesce(func.max(_ORDER.number), 0))
        number = highest.where(_ORDER.person == self.person).scalar_subquery() + 1
        order = {"person": self.person, "key": session.key, "number": number, "request": request_id}
        async with self.database.begin() as connection:
            row = session._asdict() | {"person": self.person}
            is_new = await insert_new(connection, tables.activities, **row)
            await connection.execute(
                insert(self.database, tables.log_order).values(order).on_conflict_do_nothing()
            )
        return is_new

    async def remove(self, key: str) -> bool:
        """Delete one session. Return False if it was gone already."""
        async with self.database.begin() as connection:
            for table in (tables.log_order, tables.activities):
                deleted = await connection.execute(
                    delete(table).where(table.c.person == self.person, table.c.key == key)
                )
        return bool(deleted.rowcount)

    async def remove_synced(self) -> None:
        """Delete what was synced from Strava, and bring back the sessions that it replaced."""
        synced = delete(tables.activities).where(
            _ROW.person == self.person, _ROW.source == "strava"
        )
        async with self.database.begin() as connection:
            replaced = (await connection.scalars(synced.returning(_ROW.replaced))).all()
            for session in filter(None, replaced):
                await insert_new(connection, tables.activities, person=self.person, **session)

    async def save_profile(self, profile: AthleteProfile) -> None:
        row = {"person": self.person, "profile": profile.stored()}
        async with self.database.begin() as connection:
            await upsert(connection, tables.profiles, overwrite, **row)

    async def save_plan(self, plan: TrainingPlan) -> None:
        """Make `plan` the current one, and keep the earlier ones."""
        if plan == await self.plan():
            return
        column = tables.plans.c
        last = select(func.coalesce(func.max(column.number), 0)).where(column.person == self.person)
        row = {"person": self.person, "saved": int(time.time()), "plan": plan.stored()}
        async with self.database.begin() as connection:
            await connection.execute(
                tables.plans.insert().values(number=last.scalar_subquery() + 1, **row)
            )

    async def delete_all(self) -> None:
        async with self.database.begin() as connection:
            for table in tables.ALL:
                await connection.execute(delete(table).where(table.c.person == self.person))

    def _activities(self) -> Select[*tuple[Any, ...]]:
        return select(*(_ROW[name] for name in Activity._fields)).where(_ROW.person == self.person)

    async def _started(self, start: int, end: int) -> list[Activity]:
        query = self._activities().where(_ROW.started.between(start, end))
        return await self._fetch(query.order_by(_ROW.started))

    async def _fetch(self, query: Select[*tuple[Any, ...]]) -> list[Activity]:
        async with self.database.connect() as connection:
            return [Activity._make(row) for row in await connection.execute(query)]

"""A person's link to Strava: consent, encrypted tokens, syncing and disconnecting."""

import asyncio
import base64
import hashlib
import secrets
import time
from dataclasses import dataclass
from itertools import count
from typing import Any

from cryptography.fernet import Fernet, InvalidToken
from sqlalchemy import delete, func, select, update
from sqlalchemy.ext.asyncio import AsyncEngine

from graphs.coach.store.records import TrainingRecords
from graphs.coach.store.tables import strava_links as links
from graphs.coach.store.tables import strava_states as states
from graphs.coach.strava.client import TIMEOUT, ActivityPage, StravaClient, Tokens, Unauthorised
from graphs.errors import Failure
from graphs.resources.database import overwrite, upsert
from graphs.settings.coach import CoachSettings

STATE_SECONDS = 15 * 60
_LEASE_SECONDS = TIMEOUT + 10
_EXPIRY_MARGIN = 5 * 60
_LOOK_BACK = 7 * 86_400  # a watch may upload days after the session


@dataclass
class Synced:
    added: int = 0
    unreadable: int = 0
    limited_until: int = 0  # set if Strava's rate limit cut it short


class StravaLink:
    """One person's link, which may not have been made yet."""

    def __init__(self, settings: CoachSettings, database: AsyncEngine, person: str) -> None:
        self._client = StravaClient(settings)
        self.records = TrainingRecords(database, person)
        self._database, self._person = database, person
        self._mine = links.c.person == person
        secret = settings.strava_token_key or settings.strava_client_secret
        # The person is part of the key, so a row copied to someone else is unreadable.
        material = f"strava tokens\0{person}\0{secret.get_secret_value() if secret else ''}"
        self._cipher = Fernet(base64.urlsafe_b64encode(hashlib.sha256(material.encode()).digest()))

    async def exists(self) -> bool:
        return await self._read(links.c.tokens) is not None

    async def consent_url(self) -> str:
        """Return the address at which this person consents. It works once, so show no one else."""
        state, now = secrets.token_urlsafe(32), int(time.time())
        row = {"digest": _digest(state), "person": self._person, "expires": now + STATE_SECONDS}
        async with self._database.begin() as connection:
            await connection.execute(delete(states).where(states.c.expires < now))
            await connection.execute(states.insert().values(row))
        return self._client.consent_url(state)

    async def connect(self, code: str) -> None:
        sealed = self._seal(await self._client.exchange(code))
        values = {"tokens": sealed, "refreshing_until": 0, "synced_to": 0, "limited_until": 0}
        async with self._database.begin() as connection:
            await upsert(connection, links, overwrite, person=self._person, **values)

    async def disconnect(self) -> str:
        """Delete the tokens and what was synced. Return a warning if Strava was not told."""
        warning = ""
        try:
            if sealed := await self._read(links.c.tokens):
                await self._client.revoke(self._open(sealed))
        except Failure:
            warning = "Strava did not confirm. Also remove the app at Strava, under My Apps."
        async with self._database.begin() as connection:
            await connection.execute(delete(links).where(self._mine))
        await self.records.remove_synced()
        return warning

    async def sync(self) -> Synced:
        """Fetch new activities. Each page is stored at once, so a later sync goes on from it."""
        synced = Synced()
        newest = await self._read(links.c.synced_to) or 0
        after = max(newest - _LOOK_BACK, 1)  # with `after`, Strava lists the oldest first
        for number in count(1):
            if (until := await self._limited_until()) > time.time():
                synced.limited_until = until
                break
            page = await self._page(after, number)
            synced.added += await self.records.add(page.activities)
            synced.unreadable += page.unreadable
            newest = min(max([newest, *(a.started for a in page.activities)]), int(time.time()))
            if not await self.update(synced_to=newest, limited_until=page.limited_until):
                await self.records.remove_synced()  # disconnected meanwhile
                return Synced()
            if page.last:
                break
        return synced

    async def tokens(self, refused: Tokens | None = None) -> Tokens:
        """Return valid tokens, refreshing them if they are near expiry or are the `refused` ones.

        A refresh ends the old token, so only the worker that holds the lease may try.
        """
        while sealed := await self._read(links.c.tokens):
            tokens, now = self._open(sealed), int(time.time())
            if tokens != refused and tokens.expires_at > now + _EXPIRY_MARGIN:
                return tokens
            free = (links.c.tokens == sealed, links.c.refreshing_until <= now)
            if await self.update(*free, refreshing_until=now + _LEASE_SECONDS):
                # Shielded, since a Stop between Strava's reply and the save would end the link.
                return await asyncio.shield(self._refresh(tokens))
            await asyncio.sleep(0.1)
        raise Unauthorised

    async def update(self, *conditions: Any, **values: object) -> bool:
        """Change the link's row if it meets the conditions, and return whether it did."""
        async with self._database.begin() as connection:
            statement = update(links).where(self._mine, *conditions).values(**values)
            return bool((await connection.execute(statement)).rowcount)

    async def _page(self, after: int, number: int) -> ActivityPage:
        tokens = await self.tokens()
        try:
            return await self._client.activities(tokens, after, number)
        except Unauthorised:
            return await self._client.activities(await self.tokens(refused=tokens), after, number)

    async def _limited_until(self) -> int:
        """Return when Strava's rate limit ends. It is the app's, so anyone's applies to all."""
        async with self._database.connect() as connection:
            return await connection.scalar(select(func.max(links.c.limited_until))) or 0

    async def _refresh(self, old: Tokens) -> Tokens:
        try:
            tokens = await self._client.refresh(old)
        except Failure:
            await self.update(refreshing_until=0)
            raise
        await self.update(tokens=self._seal(tokens), refreshing_until=0)
        return tokens

    async def _read(self, column: Any) -> Any:
        async with self._database.connect() as connection:
            return await connection.scalar(select(column).where(self._mine))

    def _seal(self, tokens: Tokens) -> str:
        return self._cipher.encrypt(tokens.model_dump_json().encode()).decode()

    def _open(self, sealed: str) -> Tokens:
        try:
            return Tokens.model_validate_json(self._cipher.decrypt(sealed))
        except InvalidToken:
            raise Unauthorised from None


async def claim_state(database: AsyncEngine, state: str) -> str:
    """Use up an OAuth `state`, and return the person that it was made for."""
    valid = (states.c.digest == _digest(state), states.c.expires >= int(time.time()))
    async with database.begin() as connection:
        person = await connection.scalar(delete(states).where(*valid).returning(states.c.person))
    if person is None:
        raise Failure("This link was used or has expired. Get a new one from /footnote coach.")
    return str(person)


def _digest(state: str) -> str:
    return hashlib.sha256(state.encode(errors="replace")).hexdigest()

"""Strava's OAuth and activity list over HTTP. It stores nothing."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from urllib.parse import urlencode

from pydantic import BaseModel, ValidationError

from graphs.coach.training.activity import Activity, sport_named
from graphs.errors import Failure
from graphs.settings.coach import CoachSettings

PAGE_SIZE = 200
TIMEOUT = 20
_WINDOWS = (15 * 60, 86_400)  # limits reset on the quarter hour and at midnight UTC


class Unauthorised(Failure):
    def __init__(self) -> None:
        super().__init__("Strava no longer accepts this link. Connect again in `/footnote coach`.")


class Tokens(BaseModel):
    access_token: str
    refresh_token: str
    expires_at: int


@dataclass(frozen=True)
class ActivityPage:
    activities: list[Activity]
    unreadable: int
    last: bool
    limited_until: int  # 0 while requests are left


class StravaClient:
    def __init__(self, settings: CoachSettings) -> None:
        self._settings = settings
        secret = settings.strava_client_secret
        self._id = settings.strava_client_id
        self._secret = secret.get_secret_value() if secret else ""

    def consent_url(self, state: str) -> str:
        query = {
            "client_id": self._id,
            "redirect_uri": self._settings.strava_redirect_url,
            "response_type": "code",
            "scope": "activity:read_all",
            "state": state,
        }
        return f"{self._settings.strava_oauth_url}/authorize?{urlencode(query)}"

    async def exchange(self, code: str) -> Tokens:
        return await self._tokens(grant_type="authorization_code", code=code)

    async def refresh(self, tokens: Tokens) -> Tokens:
        return await self._tokens(grant_type="refresh_token", refresh_token=tokens.refresh_token)

    async def revoke(self, tokens: Tokens) -> None:
        from aiohttp import encode_basic_auth

        status, _, body = await _request(
            "POST",
            f"{self._settings.strava_oauth_url}/revoke",
            data={"token": tokens.refresh_token},
            headers={"Authorization": encode_basic_auth(self._id, self._secret)},
        )
        _require_success(status, body)

    async def activities(self, tokens: Tokens, after: int, page: int) -> ActivityPage:
        status, headers, body = await _request(
            "GET",
            f"{self._settings.strava_api_url}/athlete/activities",
            params={"after": after, "page": page, "per_page": PAGE_SIZE},
            headers={"Authorization": f"Bearer {tokens.access_token}"},
        )
        if status == 429:
            return ActivityPage([], 0, False, _limited_until(headers) or _next_reset(_WINDOWS[0]))
        if status == 401:
            raise Unauthorised
        _require_success(status, body)
        if not isinstance(body, list):
            raise Failure("Strava's reply was not a list of activities. Check STRAVA_API_URL.")
        read = [activity for item in body if (activity := _activity(item))]
        return ActivityPage(read, len(body) - len(read), not body, _limited_until(headers))

    async def _tokens(self, **grant: str) -> Tokens:
        form = {"client_id": self._id, "client_secret": self._secret, **grant}
        status, _, body = await _request(
            "POST", f"{self._settings.strava_oauth_url}/token", data=form
        )
        if status in (400, 401) and "Application" in str(body):
            raise Failure("Strava refused this app. Check STRAVA_CLIENT_ID and its secret.")
        if status in (400, 401):
            raise Unauthorised
        _require_success(status, body)
        try:
            return Tokens.model_validate(body)
        except ValidationError:
            raise Failure("Strava's reply held no tokens. Check STRAVA_OAUTH_URL.") from None


async def _request(method: str, url: str, **options: Any) -> tuple[int, Mapping[str, str], Any]:
    import aiohttp  # slow to load, and most commands never call Strava

    timeout = aiohttp.ClientTimeout(total=TIMEOUT)
    try:
        async with (
            aiohttp.ClientSession(timeout=timeout) as session,
            session.request(method, url, allow_redirects=False, **options) as response,
        ):
            is_json = response.content_type == "application/json"
            return response.status, response.headers, await response.json() if is_json else None
    except (aiohttp.ClientError, TimeoutError, ValueError):
        raise Failure("Strava could not be reached. Try again later.") from None


def _require_success(status: int, body: object) -> None:
    if status == 403 and "Inactive" in str(body):
        raise Failure("Strava says that this app is inactive. Its owner needs a subscription.")
    if status >= 300:
        raise Failure(f"Strava answered with HTTP {status}. Try again later.")


def _limited_until(headers: Mapping[str, str]) -> int:
    """Return when the limits that are used up will reset, or 0 if requests are left."""
    resets = [0]
    for name in ("X-RateLimit", "X-ReadRateLimit"):
        usage, limits = (
            headers.get(f"{name}-{part}", "").split(",") for part in ("Usage", "Limit")
        )
        for used, limit, window in zip(usage, limits, _WINDOWS, strict=False):
            if used.strip().isdigit() and limit.strip().isdigit() and int(used) >= int(limit):
                resets.append(_next_reset(window))
    return max(resets)


def _next_reset(window: int) -> int:
    return (int(time.time()) // window + 1) * window


def _activity(item: Any) -> Activity | None:
    try:
        return Activity(
            key=f"strava:{item['id']}",
            source="strava",
            # Not start_date_local, which ends in Z without being UTC.
            started=int(datetime.fromisoformat(item["start_date"]).timestamp()),
            sport=sport_named(item.get("sport_type") or item.get("type") or ""),
            name=item.get("name") or "",
            metres=float(item.get("distance") or 0),
            seconds=float(item.get("moving_time") or item.get("elapsed_time") or 0),
            heart_rate=item.get("average_heartrate"),
        ).checked()
    except (KeyError, TypeError, ValueError):
        return None

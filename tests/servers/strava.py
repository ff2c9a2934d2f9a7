"""Strava's OAuth and activity list. A refresh kills the old tokens, as it may at Strava."""

import time
from datetime import UTC, datetime
from secrets import token_hex

from aiohttp import web


class StravaServer:
    def __init__(self):
        self.activities, self.lists, self.refreshes = [], [], 0
        self.access = self.refresh = None
        self.lifetime, self.requests_left = 6 * 3600, 100

    def add(self, started, metres=5000):
        when = datetime.fromtimestamp(started, UTC).isoformat()
        facts = {"sport_type": "Run", "start_date": when, "distance": metres, "moving_time": 1500}
        self.activities.append((started, {"id": len(self.activities) + 1, **facts}))

    async def __aenter__(self):
        app = web.Application()
        app.router.add_post("/oauth/token", self._token)
        app.router.add_post("/oauth/revoke", self._revoke)
        app.router.add_get("/api/athlete/activities", self._list)
        self._runner = web.AppRunner(app)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self.settings = {
            "strava_client_id": "1",
            "strava_client_secret": "client-secret",
            "strava_redirect_url": "http://127.0.0.1/strava/callback",
            "strava_oauth_url": f"{url}/oauth",
            "strava_api_url": f"{url}/api",
        }
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    async def _token(self, request):
        form = await request.post()
        is_refresh = form["grant_type"] == "refresh_token"
        is_valid = form["refresh_token"] == self.refresh if is_refresh else form["code"] == "good"
        if not is_valid or form["client_secret"] != "client-secret":
            return web.json_response({"message": "Bad Request"}, status=400)
        self.refreshes += is_refresh
        self.access, self.refresh = token_hex(), token_hex()
        expires = int(time.time()) + (6 * 3600 if is_refresh else self.lifetime)
        return web.json_response(
            {"access_token": self.access, "refresh_token": self.refresh, "expires_at": expires}
        )

    async def _revoke(self, request):
        if (await request.post())["token"] == self.refresh:
            self.access = self.refresh = None
        return web.Response()

    async def _list(self, request):
        if request.headers.get("Authorization") != f"Bearer {self.access}":
            return web.json_response({"message": "Authorization Error"}, status=401)
        self.requests_left -= 1
        if self.requests_left < 0:
            return web.json_response({"message": "Rate Limit Exceeded"}, status=429)
        after, page, size = (int(request.query[name]) for name in ("after", "page", "per_page"))
        self.lists.append(after)
        later = [
            item for started, item in sorted(self.activities, key=lambda a: a[0]) if started > after
        ]
        return web.json_response(later[(page - 1) * size :][: min(size, 200)])

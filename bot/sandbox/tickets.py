"""The short-lived rights that come with a click or command: a trigger and a response URL."""

import time
from dataclasses import dataclass, field
from secrets import token_hex

from bot.sandbox.wire import ApiError, Json


@dataclass
class Ticket:
    user: str
    channel: str = ""
    clicked: Json | None = None  # the message or view that was acted on
    uses: int = 0
    issued: float = field(default_factory=time.monotonic)

    @property
    def age(self) -> float:
        return time.monotonic() - self.issued


class Tickets:
    def __init__(self) -> None:
        self.trigger_seconds = 3.0
        self.response_seconds = 30 * 60.0
        self._triggers: dict[str, Ticket] = {}
        self._responses: dict[str, Ticket] = {}

    def trigger(self, user: str) -> str:
        id = token_hex(12)
        self._triggers[id] = Ticket(user)
        return id

    def response(self, user: str, channel: str, clicked: Json | None = None) -> str:
        id = token_hex(12)
        self._responses[id] = Ticket(user, channel, clicked)
        return id

    def use_trigger(self, id: str) -> Ticket:
        ticket = self._triggers.get(id)
        if ticket is None:
            raise ApiError("invalid_trigger_id")
        if ticket.uses:
            raise ApiError("exchanged_trigger_id")
        if ticket.age > self.trigger_seconds:
            raise ApiError("expired_trigger_id")
        ticket.uses += 1
        return ticket

    def use_response(self, id: str) -> Ticket:
        ticket = self._responses.get(id)
        if ticket is None or ticket.age > self.response_seconds:
            raise ApiError("expired_url")
        if ticket.uses >= 5:
            raise ApiError("used_url")
        ticket.uses += 1
        return ticket

"""Counts for Prometheus, and a log line for each turn. Neither holds message text."""

import logging
from collections.abc import Callable

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from bot.domain.ending import Ending
from graphs.models.usage import Meter

log = logging.getLogger(__name__)

_OUTCOMES = {
    "answer": "answered",
    "waiting": "paused",
    "failure": "failed",
    "stopped_by": "stopped",
}


class Metrics:
    def __init__(self, count_running: Callable[[], int]) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        running = Gauge("footnote_turns_running", "Turns under way.", registry=registry)
        running.set_function(count_running)
        self._turns = Counter(
            "footnote_turns", "Turns ended.", ["kind", "outcome"], registry=registry
        )
        self._calls = Counter("footnote_model_calls", "Calls to a model.", registry=registry)
        self._tokens = Counter("footnote_tokens", "Model tokens.", ["way"], registry=registry)
        self._seconds = Histogram(
            "footnote_turn_seconds",
            "From a turn's start to its posted ending.",
            buckets=(0.1, 0.5, 1, 2.5, 5, 10, 30, 60, 180, 600),
            registry=registry,
        )

    def count_turn(self, kind: str, ending: Ending, meter: Meter, seconds: float) -> None:
        outcome = next((name for key, name in _OUTCOMES.items() if getattr(ending, key)), "done")
        self._turns.labels(kind, outcome).inc()
        self._calls.inc(meter.model_calls)
        self._tokens.labels("input").inc(meter.input_tokens)
        self._tokens.labels("output").inc(meter.output_tokens)
        self._seconds.observe(seconds)
        log.info("%s %s in %.2f s with %d model calls", kind, outcome, seconds, meter.model_calls)

"""What a session service tells Prometheus."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

_MS_BUCKETS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2, 3, 5, 8, 25, 100, 1000)
_US_BUCKETS = (1, 2, 5, 10, 20, 50, 100, 1000)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def histogram(name: str, meaning: str, buckets: tuple[float, ...] = _MS_BUCKETS) -> Histogram:
            return Histogram(name, meaning, buckets=buckets, registry=registry)

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(name, meaning, labels, registry=registry)

        self.action_ms = histogram("game_engine_action_duration_ms", "Making a move and viewing the result.")
        self.sync_ms = histogram("session_sync_duration_ms", "Serialising, hashing and storing a state.")
        self.translation_us = histogram(
            "action_translation_duration_us", "Translating an action for the engine.", _US_BUCKETS
        )
        self.hits = counter("session_cache_hits", "Requests that found their session ready in memory.")
        self.misses = counter("session_cache_misses", "Requests that loaded their session from Redis.")
        self.rebuilds = counter("session_rebuilds", "Damaged states played again from the seed and the log.")
        self.sessions = Gauge("sessions_live", "Sessions held in memory.", registry=registry)
        self.errors = counter("request_errors", "Failed requests.", "code")
        self.batch_games = Gauge("batch_games_live", "Games held for batches.", registry=registry)
        self.batch_steps = counter("batch_env_steps", "Env steps taken in batches.")
        self.batch_ms = histogram("batch_step_duration_ms", "Stepping a whole batch once.")

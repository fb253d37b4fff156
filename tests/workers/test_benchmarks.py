from balatro_cluster.benchmarks import sessions
from balatro_cluster.benchmarks import workers as remote


def test_the_sessions_benchmark_sends_some_requests_astray(monkeypatch):
    for name, value in {"SESSIONS": 20, "MANY_SESSIONS": 40, "_RUNS": 2, "STRAY_SHARE": 0.5}.items():
        monkeypatch.setattr(sessions, name, value)
    figures = sessions.measure(0.5)
    assert 0 < figures["session_cache_hit_rate"] < 1
    assert 0 < figures["session_action_ms_p50"] < figures["session_step_ms_p99"]
    assert figures["session_sync_ms_p99_40"] > 0 and figures["session_round_trip_ms_p50"] > 0


def test_the_remote_benchmark_counts_the_workers_time_too(monkeypatch):
    monkeypatch.setattr(remote, "GAMES", 16)
    figures = remote.measure(0.2)
    for env in "remote_env", "remote_assisted":
        assert figures[f"{env}_worker_us"] > figures[f"{env}_local_us"] / 2
        assert figures[f"{env}_steps_per_cpu_s"] < 1e6 / figures[f"{env}_client_us"]
        assert 0 < figures[f"{env}_bytes_a_step"] < figures[f"{env}_observation_bytes"] / 3

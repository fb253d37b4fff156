"""Engine workers, which serve sessions and batches over ZeroMQ, and their clients."""

from balatro_cluster.sessions.protocol import SessionError
from balatro_cluster.workers.client import Client, RemoteSession

__all__ = ["Client", "RemoteSession", "SessionError"]

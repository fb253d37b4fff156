"""Agents, networks and saved policies."""

from balatro_policies.agent import Agent
from balatro_policies.loading import load

__all__ = ["Agent", "load"]

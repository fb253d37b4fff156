"""Targets for imitation, from an agent or from replays. Only a teacher that is a network needs torch."""

from balatro_policies.lessons.replays import ReplayLessons, check_replays
from balatro_policies.lessons.teacher import Teacher

__all__ = ["ReplayLessons", "Teacher", "check_replays"]

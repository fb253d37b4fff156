"""Agents and their networks."""

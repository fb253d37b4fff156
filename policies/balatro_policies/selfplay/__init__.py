"""Self-play without Ray: the player, its stored games, the window of recent ones, and the trainer."""

"""The compiled core of `BalatroAssisted-v0`."""

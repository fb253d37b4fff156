"""The compiled core of `BalatroAssisted-v1`."""

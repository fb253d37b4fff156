"""What the released `BalatroAssisted-v0` and `-v1` compute. The goldens hold it, and it is never edited."""

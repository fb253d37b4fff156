"""The page of `insights`."""

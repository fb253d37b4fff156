"""What `bench` measures of sessions, engine workers and training."""

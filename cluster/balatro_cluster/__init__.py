"""Training, evaluation, engine workers, real games and the store."""

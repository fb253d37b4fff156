"""Search of the true game, with its draws and shops to come. Nothing that plays fair may import this."""

"""Game sessions, whatever carries their requests. Nothing here knows ZeroMQ."""

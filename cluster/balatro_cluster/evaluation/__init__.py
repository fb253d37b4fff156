"""Playing agents on seeds, here or on a cluster."""

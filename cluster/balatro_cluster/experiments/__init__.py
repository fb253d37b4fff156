"""What an experiment holds, and how it is read from YAML and overrides."""

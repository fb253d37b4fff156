"""A cluster of machines: starting its services, and sending it jobs."""

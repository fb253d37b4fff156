"""The web pages and the REST API. What they show is worked out in the layers below."""

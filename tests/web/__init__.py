"""A package, so that the browser can last for just these tests: its event loop would disturb others."""

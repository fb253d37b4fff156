"""What the web pages show and do: the lists of the front page, and games played by hand."""

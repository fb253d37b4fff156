"""One module per command or group. They import other packages inside functions, so `--help` is quick."""

"""Games that other programs play: through balatrobot's API, or as MCP tools."""

"""`mcp`: the game as tools for a language model."""

from importlib.util import find_spec

from balatro_rl.commands.options import DEFAULT_OUT, Out


def mcp(out: Out = DEFAULT_OUT) -> None:
    if find_spec("mcp") is None or find_spec("mcp.server.mcpserver") is None:
        raise ValueError("this needs version 2 of the MCP SDK; install it with: pip install 'mcp>=2'")
    from balatro_rl.mcp_server import serve

    serve(out)

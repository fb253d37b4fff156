"""Serves the game's tools over the Model Context Protocol, on standard input and output."""

import functools
import signal
from collections.abc import Awaitable, Callable
from importlib import metadata
from pathlib import Path

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from balatro_cluster.bots.seat import Seat
from balatro_cluster.bots.tools import Tools
from balatro_envs.text import RULES


def serve(out: Path) -> None:
    seat = Seat(out, "an MCP client")
    tools = Tools(seat)
    server = MCPServer(
        "balatro-rl", instructions=RULES, version=metadata.version("balatro-rl"), log_level="WARNING"
    )
    for tool in tools.start, tools.look, tools.preview, tools.move, tools.replay:
        hints = ToolAnnotations(read_only_hint=tool in (tools.look, tools.preview), open_world_hint=False)
        server.tool(annotations=hints, structured_output=False)(_served(tool))

    def stop(number: int, _frame: object) -> None:
        """Raising would not end the SDK's thread that waits for input."""
        seat.leave()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, stop)
    try:
        server.run()
    finally:
        seat.leave()


def _served(tool: Callable[..., str]) -> Callable[..., Awaitable[str]]:
    """The SDK would run a plain function in a thread of its own, and hide the reason for a refusal."""

    @functools.wraps(tool)
    async def call(**arguments: object) -> str:
        try:
            return tool(**arguments)
        except (ValueError, OSError) as error:
            raise ToolError(str(error)) from None

    return call

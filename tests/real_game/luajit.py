"""The mod and the stand-in inside LuaJIT 2.0, as in the Windows game, advanced one frame at a time."""

import itertools
import json
from pathlib import Path

from lupa import luajit20

from tests.real_game.lovely import patched_main
from tests.real_game.shapes import lua

MAIN = """
local clock = 0
love = {
  timer = { getTime = function() return clock end },
  event = { quit = function() love.has_quit = true end },
  draw = function() end,
}
require("world")(function(question) return assert(loadstring("return " .. dealer(question)))() end)
function love.update(dt) G:update(dt) end
unpatched_update, unpatched_draw = love.update, love.draw

function frames(count)
  for _ = 1, count do
    clock = clock + 1 / 20
    love.update(1 / 20)
  end
end
"""


class LuaGame:
    """Talks to the mod through the file transport. Keywords become RLBRIDGE_* variables."""

    def __init__(self, dealer, mods, folder, **settings):
        self.dealer, self.folder, self.printed, self.hellos = dealer, folder, [], []
        self.at, self._ids = 0, itertools.count()
        folder.mkdir(exist_ok=True)
        environment = {f"RLBRIDGE_{key.upper()}": str(value) for key, value in settings.items()}
        self.lua = luajit20.LuaRuntime()
        scope = self.lua.globals()
        scope.dealer, scope.print = dealer.seat(), self.printed.append
        scope.package.path = str(Path(__file__).with_name("standin") / "?.lua")
        self.lua.execute(
            f"local variables = {lua(environment)} os.getenv = function(n) return variables[n] end"
        )
        self.lua.execute(patched_main(MAIN, mods))
        self.frames = scope.frames

    def send(self, **request):
        """Delivers a request, and returns it."""
        request = {"v": 1, "id": next(self._ids)} | request
        (self.folder / "game.request").write_text(json.dumps(request))
        self.frames(1)
        return request

    def messages(self):
        found = []
        for path in sorted(self.folder.glob("game.*.json")):
            message = json.loads(path.read_text())
            (self.hellos if message.get("op") == "hello" else found).append(message)
            path.unlink()
        return found

    def reply(self):
        for _ in range(200):
            if replies := self.messages():
                (reply,) = replies
                self.at = reply.get("at", self.at)
                return reply
            self.frames(5)
        raise AssertionError("the mod never replied")

    def ask(self, **request):
        self.send(**request)
        return self.reply()

    def create(self, session="s", **config):
        return self.ask(op="create", session=session, config={"seed": "7LB2WVPK"} | config, reveal=True)

    def step(self, kind, **arguments):
        return self.ask(op="step", session="s", at=self.at, action={"type": kind, **arguments}, reveal=True)

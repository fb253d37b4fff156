"""What the Lovely injector does with patch files, and a `proton` that starts the stand-in with it."""

import os
import shutil
import sys
import tomllib
from pathlib import Path


def patched_main(source, mods):
    """The text of `main.lua` once every mod in the folder has patched it."""
    modules = [
        f'package.preload.lovely = function() return {{ version = "0.0", mod_dir = [=[{mods}]=] }} end'
    ]
    for manifest in sorted(mods.glob("*/lovely.toml")):
        document = tomllib.loads(manifest.read_text())
        assert isinstance(document["manifest"]["version"], str)
        for patch in document["patches"]:
            ((kind, fields),) = patch.items()
            if kind == "module":
                text = (manifest.parent / fields["source"]).read_text()
                loader = f'assert(loadstring([=====[\n{text}]=====], "@{fields["source"]}"))'
                modules.append(f'package.preload["{fields["name"]}"] = {loader}')
            else:
                assert (kind, fields["target"], fields["position"]) == ("copy", "main.lua", "append")
                source += "".join("\n" + (manifest.parent / name).read_text() for name in fields["sources"])
    return "\n".join([*modules, source])


def run_love(mods, scratch, environment):
    game = shutil.copytree(Path(__file__).parent / "standin", scratch, dirs_exist_ok=True)
    (game / "main.lua").write_text(patched_main((game / "main.lua").read_text(), mods))
    os.execvpe("love", ["love", str(game)], environment | {"XDG_DATA_HOME": str(scratch)})


def _unix_path(text):
    assert "/" not in text and text.startswith("Z:\\"), f"a Windows program cannot open {text}"
    return text[2:].replace("\\", "/")


def proton(verb, program, *_):
    environment = dict(os.environ)
    assert verb == "run" and Path(program).is_file()
    assert environment["WINEDLLOVERRIDES"] == "winmm,version=n,b"
    assert Path(environment["STEAM_COMPAT_CLIENT_INSTALL_PATH"]).is_dir()
    if "://" not in environment["RLBRIDGE_CONNECT"]:
        environment["RLBRIDGE_CONNECT"] = _unix_path(environment["RLBRIDGE_CONNECT"])
    prefix = Path(environment["STEAM_COMPAT_DATA_PATH"])
    saves = prefix / "pfx/drive_c/users/steamuser/AppData/Roaming/Balatro"
    assert prefix.is_dir() and not saves.exists(), "the profile is not fresh"
    saves.mkdir(parents=True)
    (saves / "settings.jkr").write_text("changed by the game")
    run_love(Path(_unix_path(environment["LOVELY_MOD_DIR"])), prefix / "game", environment)


if __name__ == "__main__":
    if sys.argv[1] == "run":
        proton(*sys.argv[1:])
    run_love(Path(sys.argv[1]), Path(sys.argv[2]), dict(os.environ))

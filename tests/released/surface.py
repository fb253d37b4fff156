"""Lists what docs/compatibility.md promises to programs, one fact to a line, and compares two such lists.

At a release, `python -m tests.released.surface` renews surface.txt. Review its diff: a member that is not
meant for users belongs in `INTERNAL`.
"""

import ast
import dis
import importlib
import inspect
import json
import re
import tempfile
from pathlib import Path

import typer

import balatro_rl
from balatro_cluster.dashboard.overview import Overview
from balatro_cluster.experiments.schema import Experiment
from balatro_cluster.sessions import protocol
from balatro_cluster.sessions.metrics import Metrics
from balatro_envs import settings_class
from balatro_envs.design import DESIGNS
from balatro_rl.cli import build_app
from balatro_rl.web.server import create_app

RELEASED = Path(__file__).with_name("surface.txt")
CHECKOUT = Path(balatro_rl.__file__).parents[1]
HEADING = "# What the latest release offers to programs. `python -m tests.released.surface` writes this file."

# Python or the environment can reach these, but the manual does not describe them.
INTERNAL = {
    "Action": {"__init__", "code", "mask", "place"},
    "Client": {"addresses", "keys", "patience", "timeout"},
    "Curriculum": {"check"},
    "Decider": {"option", "pending", "weighed"},
    "EnvSettings": {"endless", "of"},
    "Features": {"afterstates", "digest", "lookahead"},
    "IllegalAction": {"__init__"},
    "InvalidGame": {"__init__"},
    "MaskedModule": {"freeze", "frozen", "network"},
    "Network": {"head", "scorers", "tower", "value_head", "value_tower"},
    "RealGame": {"as_played", "check_gateway", "release"},
    "RemoteSession": {"__init__"},
    "SelfPlayStage": {"curriculum", "minibatch", "playing"},
    "SessionError": {"reply"},
    "TrainedSearch": {"evaluator", "simulations", "with_search"},
    "TrainingSeeds": {"position"},
    "ValueNetwork": {"guidance", "move_head", "penalty", "value_head"},
    "variable": {
        "BALATRO_RL_COMMAND",
        "BALATRO_RL_MODULES",
        "BALATRO_RL_REQUIRE_COMPILED",
        "BALATRO_RL_SUBMISSION",
    },
}
# Built-in agents may get stronger, so their defaults may move.
FREE_DEFAULTS = {"TrainedSearch"}
SPECIAL_METHODS = {"__enter__", "__exit__", "__iter__", "__next__", "__copy__", "__deepcopy__"}


def surface():
    sections = (python(), envs(), commands(), variables(), experiment_keys(), routes(), messages())
    return [line for section in sections for line in dict.fromkeys(section)]


def broken_promises(released, current):
    """Each released line that no longer holds, with the reason."""
    by_name = {line.partition("(")[0]: line for line in current}
    for line in released:
        name, callable_, _ = line.partition("(")
        if name not in by_name:
            yield f"{line}: it is gone, or has changed"
        elif callable_ and (reason := _call_that_breaks(_signature_in(line), _signature_in(by_name[name]))):
            yield f"{line}: {reason}"


def _call_that_breaks(old, new):
    if new is None:
        return "it can no longer be called"
    for position, was in enumerate(old.values()):
        if was.kind in (was.VAR_POSITIONAL, was.VAR_KEYWORD):
            if all(now.kind != was.kind for now in new.values()):
                return f"it no longer takes {was}"
            continue
        if (now := new.get(was.name)) is None:
            return f"`{was.name}` is gone"
        if now.kind not in (was.kind, now.POSITIONAL_OR_KEYWORD):
            return f"`{was.name}` is now {now.kind.description}"
        if was.kind != was.KEYWORD_ONLY and list(new).index(was.name) != position:
            return f"`{was.name}` has moved"
        kept = now.default is not now.empty and was.default in (now.default, "...")
        if was.default is not was.empty and not kept:
            return f"`{was.name}` has lost its default"
    for now in new.values():
        optional = now.default is not now.empty or now.kind in (now.VAR_POSITIONAL, now.VAR_KEYWORD)
        if now.name not in old and not optional:
            return f"the new `{now.name}` has no default"
    return None


def _signature_in(line):
    """The parameters of a line, by name, with their defaults as text."""
    if "(" not in line:
        return None
    function = ast.parse(f"lambda {line[line.index('(') + 1 : -1]}: 0", mode="eval")
    arguments = function.body.args
    for defaults in (arguments.defaults, arguments.kw_defaults):
        defaults[:] = [default and ast.Constant(ast.unparse(default)) for default in defaults]
    return inspect.signature(eval(ast.unparse(function))).parameters


def promised_names():
    page = (CHECKOUT / "docs/compatibility.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `(balatro_[\w.]+)` \| (.*) \|$", page, re.M)
    return {module: re.findall(r"\w+", names) for module, names in rows}


def python():
    for module, names in promised_names().items():
        for name in names:
            value, path = getattr(importlib.import_module(module), name), f"python {module}.{name}"
            if inspect.isclass(value):
                yield from _class_lines(path, value)
            else:
                yield path + _call(value)


def _class_lines(path, cls):
    internal = INTERNAL.get(cls.__name__, ())
    protocol_class = getattr(cls, "_is_protocol", False)
    unbuilt = protocol_class or "__init__" in internal
    yield path + ("" if unbuilt else _call(cls, free_defaults=cls.__name__ in FREE_DEFAULTS))
    members = sorted(_members(cls).difference(internal))
    for base in (ValueError, *(base for base in cls.__mro__ if base.__name__ in ("VectorEnv", "Module"))):
        if issubclass(cls, base):
            yield f"{path} is a {base.__name__}"
    # A user's own class breaks if it must define one thing more.
    if needed := members if protocol_class else sorted(getattr(cls, "__abstractmethods__", ())):
        yield f"{path} needs {', '.join(needed)}"
    for member in members:
        yield f"{path}.{member}" + ("" if member in SPECIAL_METHODS else _call(getattr(cls, member, None)))


def _members(cls):
    """Those that the class declares, and those that its methods set."""
    names = set()
    for base in cls.__mro__:
        if base.__module__.startswith("balatro_"):
            names |= {*vars(base), *vars(base).get("__annotations__", ())}
            for method in filter(inspect.isfunction, vars(base).values()):
                names |= {step.argval for step in dis.get_instructions(method) if step.opname == "STORE_ATTR"}
    return {name for name in names if name[0] != "_" or name in SPECIAL_METHODS} - {"model_config"}


def _call(value, free_defaults=False):
    """The arguments, without their types. A default that is no plain value is shown as `...`."""
    if not callable(value):
        return ""

    def default(parameter):
        plain = isinstance(parameter.default, str | int | float | tuple | None) and not free_defaults
        return parameter.default if plain or parameter.default is parameter.empty else ...

    shown = [
        parameter.replace(annotation=parameter.empty, default=default(parameter))
        for parameter in inspect.signature(value).parameters.values()
        if parameter.name not in ("self", "_state")
    ]
    return str(inspect.Signature(shown)).replace("=Ellipsis", "=...")


def envs():
    for env_id in DESIGNS:
        yield f"env {env_id}{_call(settings_class(env_id))}"


def commands(command=None, words="command balatro-rl"):
    command = command or typer.main.get_command(build_app())
    shown = [parameter for parameter in command.params if not getattr(parameter, "hidden", False)]
    arguments = [parameter for parameter in shown if parameter.param_type_name == "argument"]
    needed = [parameter.opts[0] for parameter in shown if parameter.required and parameter not in arguments]
    names = [f"arg{n}" + ("" if each.required else "=...") for n, each in enumerate(arguments, 1)]
    names += ["*more"] if any(each.nargs == -1 for each in arguments) else ["*"] if needed else []
    yield f"{words}({', '.join([*names, *(name.lstrip('-').replace('-', '_') for name in needed)])})"
    for option in (parameter for parameter in shown if parameter not in arguments):
        for name in (*option.opts, *option.secondary_opts):
            yield f"{words} {name}" + ("" if option.is_flag else " VALUE")
        if option.default not in (None, False):
            yield f"{words} {option.opts[0]} defaults to {option.default}"
        if option.envvar:
            yield f"{words} {option.opts[0]} reads {option.envvar}"
    for name, inner in getattr(command, "commands", {}).items():
        if not inner.hidden:
            yield from commands(inner, f"{words} {name}")


def variables():
    sources = [path for part in ("envs", "cluster", "balatro_rl") for path in (CHECKOUT / part).rglob("*.py")]
    found = {name for path in sources for name in re.findall(r"BALATRO_RL_\w+", path.read_text("utf-8"))}
    return (f"variable {name}" for name in sorted(found - INTERNAL["variable"]))


def experiment_keys():
    for model, prefix in ((Experiment, ""), *((settings_class(env_id), "env.") for env_id in DESIGNS)):
        schema = model.model_json_schema()
        for key, field in _fields(schema, schema.get("$defs", {}), prefix):
            # Each env has its own defaults, which are on its own line.
            has_default = "default" in field and not re.match(r"env\.\w+$", key)
            yield f"experiment {key}" + (f" = {json.dumps(field['default'])}" if has_default else "")
            choices = (choice for each in field.get("anyOf", [field]) for choice in each.get("enum", ()))
            yield from (f"experiment {key} may be {choice}" for choice in choices)


def _fields(schema, definitions, prefix=""):
    """The dotted keys of a JSON schema. NAME stands for a key of the user's choice."""
    for key, field in schema.get("properties", {}).items():
        named = field.get("additionalProperties")
        if isinstance(named, dict) and "$ref" in named:
            key, field = f"{key}.NAME", named
        inner = _resolved(field, definitions)
        if "properties" in inner:
            yield from _fields(inner, definitions, f"{prefix}{key}.")
        else:
            yield prefix + key, field


def _resolved(schema, definitions):
    references = [each["$ref"] for each in schema.get("anyOf", [schema]) if "$ref" in each]
    return definitions[references[0].rpartition("/")[2]] if references else schema


def _keywords(required_by_name):
    names = [name + ("" if required else "=...") for name, required in required_by_name.items()]
    return f"({', '.join(['*', *names])})" if names else "()"


def _inputs(schema):
    return {name: name in schema.get("required", ()) for name in schema.get("properties", ())}


def routes():
    with tempfile.TemporaryDirectory() as folder:
        api = create_app(Overview(Path(folder), None)).openapi()
    definitions = api["components"]["schemas"]

    def json_in(part):
        return _resolved(part.get("content", {}).get("application/json", {}).get("schema", {}), definitions)

    for path, operations in api["paths"].items():
        for method, operation in operations.items():
            route = f"route {method.upper()} {path}"
            query = {p["name"]: p["required"] for p in operation.get("parameters", ()) if p["in"] == "query"}
            yield route + _keywords(query | _inputs(json_in(operation.get("requestBody", {}))))
            replies = json_in(operation["responses"]["200"]).get("properties", ())
            yield from (f"{route} returns {field}" for field in replies)


def messages():
    for op, request in protocol.OPERATIONS.items():
        yield f"protocol op {op}{_keywords(_inputs(request.model_json_schema()))}"
    yield from (f"protocol error {code}" for code in protocol.Code)
    for metric in Metrics().registry.collect():
        if not metric.name.startswith("process_"):  # Prometheus's own, which vary by system.
            yield f"metric {metric.name} is a {metric.type}"


def released():
    return RELEASED.read_text(encoding="utf-8").splitlines()[1:]


if __name__ == "__main__":
    lines = surface()
    if RELEASED.exists() and (broken := list(broken_promises(released(), lines))):
        raise SystemExit("\n".join(["These promises are broken, so the list stays as it is:", *broken]))
    RELEASED.write_text("\n".join([HEADING, *lines, ""]), encoding="utf-8")

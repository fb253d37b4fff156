"""What an experiment file holds. docs/experiments.md explains every key."""

import hashlib
import math
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    SerializeAsAny,
    create_model,
    field_validator,
    model_validator,
)

from balatro_cluster.real.settings import RealGames
from balatro_cluster.urls import without_password
from balatro_cluster.workers.sockets import check_address
from balatro_engine.lookahead.frozen.search.planner import MAX_EFFORT
from balatro_envs import Curriculum, EnvSettings
from balatro_envs.assisted import AssistedSettings
from balatro_envs.plugins import ClassName, load_class
from balatro_policies.loading import AGENTS
from balatro_policies.network_settings import NetworkSettings
from balatro_policies.selfplay.settings import SelfPlay

DEFAULT_ENV = "BalatroAssisted-v0"
SELFPLAY_ENV = "BalatroAssisted-v1"
PPO_KINDS = ("imitate", "critic", "ppo")
MAX_SAMPLES = 500
_STEPS_A_ROUND = 5  # About.
# Validation games, where a policy must be measured and the experiment gives no number.
DEFAULT_GAMES = 100
# Changing these would make a checkpoint useless, or a run's curves and its best policy incomparable.
FIXED_KEYS = ("name", "seed", "env_id", "env", "network", "start_from")


def split_list(text: str) -> list[str]:
    """A list as an override spells it: `a,b` or `[a, b]`."""
    return [item.strip() for item in text.removeprefix("[").removesuffix("]").split(",") if item.strip()]


def flattened(tree: dict[str, Any]) -> dict[str, Any]:
    """Nested settings by their dotted keys."""
    flat: dict[str, Any] = {}
    for key, value in tree.items():
        inner = flattened(value) if isinstance(value, dict) else None
        flat |= {key: value} if inner is None else {f"{key}.{name}": each for name, each in inner.items()}
    return flat


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Ppo(Section):
    lr: float = Field(default=1e-3, gt=0, le=1)
    gamma: float = Field(default=0.997, ge=0, le=1)
    gae_lambda: float = Field(default=0.95, ge=0, le=1)
    value_lambda: float | None = Field(default=None, ge=0, le=1)
    clip: float = Field(default=0.2, gt=0)
    entropy: float = Field(default=0.003, ge=0)
    value_weight: float = Field(default=0.5, ge=0)
    max_grad_norm: float = Field(default=0.5, gt=0)
    weight_decay: float = Field(default=0, ge=0, le=1)
    epochs: int = Field(default=2, ge=1, le=100)
    minibatch: int = Field(default=1024, ge=2)


_optional: dict[str, Any] = {
    name: (Annotated[field.annotation | None, *field.metadata], None)  # type: ignore[operator]
    for name, field in Ppo.model_fields.items()
}
# A stage's own `ppo` section, where a key that is left out keeps the experiment's value.
PpoChanges = create_model("PpoChanges", __base__=Section, **_optional)


class Rollout(Section):
    runners: int = Field(default=0, ge=0, le=10_000)
    envs: int = Field(default=256, ge=1, le=65_536)
    steps: int = Field(default=32, ge=1, le=65_536)

    @property
    def batch(self) -> int:
        """The env steps of one iteration."""
        return max(self.runners, 1) * self.envs * self.steps


class Learner(Section):
    count: int = Field(default=1, ge=1, le=256)
    cpus: float = Field(default=1, ge=0.01)
    gpu: bool = True

    @property
    def threads(self) -> int:
        return math.ceil(self.cpus)


class Workers(Section):
    addresses: list[str] | None = None
    snapshot_seconds: float = Field(default=20, ge=0, le=3600)

    @field_validator("addresses")
    @classmethod
    def _well_formed(cls, addresses: list[str] | None) -> list[str] | None:
        for address in addresses or ():
            check_address(address)
        return addresses or None


class Bounds(Section):
    steps: int | None = Field(default=None, ge=1)
    seconds: float | None = Field(default=None, gt=0)

    @property
    def ends(self) -> bool:
        return self.steps is not None or self.seconds is not None

    def reached(self, steps: int, seconds: float) -> str | None:
        """The key of a bound that has been reached, if any."""
        if self.steps is not None and steps >= self.steps:
            return "steps"
        if self.seconds is not None and seconds >= self.seconds:
            return "seconds"
        return None

    def share_done(self, steps: int, seconds: float) -> float:
        """Of the nearer bound. It is 0 without any."""
        return min(1, max(steps / (self.steps or math.inf), seconds / (self.seconds or math.inf)))

    def seconds_left(self, steps: int, seconds: float, steps_per_s: float) -> float:
        by_steps = ((self.steps or math.inf) - steps) / steps_per_s if steps_per_s else math.inf
        return max(0, min(by_steps, (self.seconds or math.inf) - seconds))


class TemporalDifference(Section):
    """The keys of `kind: td`, which is self-play without search."""

    guidance: float = Field(default=0.1, ge=0)
    exploration: float = Field(default=0.04, ge=0)
    replay: int = Field(default=600_000, ge=1000, le=10_000_000)
    prior: float = Field(default=2, ge=0)


class Stage(Bounds):
    kind: Literal["imitate", "critic", "ppo", "selfplay", "td"] | ClassName = "ppo"
    teacher: str | None = None
    temperature: float = Field(default=0, ge=0)
    replays: str | None = None
    games: str | None = None
    pull: float = Field(default=0, ge=0)
    final_lr: float | None = Field(default=None, ge=0, le=1)
    selfplay: SelfPlay = SelfPlay()
    td: TemporalDifference = TemporalDifference()
    ppo: PpoChanges = PpoChanges()  # type: ignore[valid-type]
    curriculum: Curriculum = Curriculum()

    @property
    def is_selfplay(self) -> bool:
        return self.kind not in PPO_KINDS

    @field_validator("kind", mode="before")
    @classmethod
    def _known_kind(cls, kind: object) -> object:
        if kind not in (*PPO_KINDS, "selfplay", "td") and ":" not in str(kind):
            raise ValueError(
                "should be selfplay, imitate, critic, ppo, td, or a class of your own as module:Class"
            )
        return kind

    @model_validator(mode="after")
    def _keys_fit_the_kind(self) -> Self:
        sources = (self.teacher is not None) + (self.replays is not None)
        if self.kind == "imitate" and sources != 1:
            raise ValueError("an imitate stage needs either `teacher` or `replays`")
        if self.is_selfplay and self.replays is not None:
            raise ValueError("self-play takes replays, like stored games, as `games`")
        if self.kind in ("critic", "ppo") and sources:
            raise ValueError("`teacher` and `replays` need `kind: imitate`")
        if self.games is not None and not (self.is_selfplay and self.teacher is None):
            raise ValueError("`games` needs `kind: selfplay`, and no `teacher`")
        if self.temperature and (self.teacher is None or self.is_selfplay):
            raise ValueError("`temperature` needs a `teacher` and `kind: imitate`")
        if (self.replays or self.games) and self.curriculum != Curriculum():
            raise ValueError("a stage that reads `replays` or `games` plays none, so it has no `curriculum`")
        if self.td != TemporalDifference() and self.kind != "td":
            raise ValueError("`td` needs `kind: td`")
        if self.selfplay != SelfPlay() and self.kind in (*PPO_KINDS, "td"):
            raise ValueError("`selfplay` needs `kind: selfplay`")
        if self.pull and self.kind != "ppo":
            raise ValueError("`pull` needs `kind: ppo`")
        if (self.pull or self.final_lr is not None) and not self.ends:
            raise ValueError("`pull` and `final_lr` need `steps` or `seconds` to fade over")
        return self


class Validation(Section):
    games: int | None = Field(default=None, ge=1, le=100_000)
    steps: int | None = Field(default=None, ge=1)
    effort: int | None = Field(default=None, ge=0, le=MAX_EFFORT)

    @model_validator(mode="after")
    def _has_games(self) -> Self:
        if self.steps is not None and self.games is None:
            raise ValueError("set validation.games too")
        return self


class Checkpoint(Section):
    seconds: float = Field(default=30, ge=0)
    keep: int = Field(default=2, ge=1)
    storage: str | None = None

    @field_validator("storage")
    @classmethod
    def _the_same_everywhere(cls, storage: str | None) -> str | None:
        if storage is not None and "://" not in storage and not Path(storage).is_absolute():
            raise ValueError("should be an absolute path that every machine has, or a URI")
        return _without_secret(storage)


class Games(Section):
    megabytes: float | None = Field(default=None, gt=0)


class Search(Section):
    samples: int | None = Field(default=None, ge=1, le=MAX_SAMPLES)
    searcher: Literal["random", "optuna"] = "random"
    scheduler: Literal["asha", "pbt"] | None = None
    interval: int | None = Field(default=None, ge=1)
    metric: str = Field(default="episodes/win_rate", pattern="/")
    mode: Literal["max", "min"] = "max"

    @model_validator(mode="after")
    def _parts_combine(self) -> Self:
        if self.samples is None and (self.scheduler or self.searcher != "random"):
            raise ValueError("set search.samples, the number of runs")
        if self.scheduler and self.interval is None:
            raise ValueError(f"set search.interval, the steps after which {self.scheduler} compares runs")
        if self.scheduler == "pbt" and self.searcher != "random":
            raise ValueError("pbt chooses its own values, so it takes no searcher")
        return self


class Tracking(Section):
    wandb: str | None = None
    mlflow: str | None = None

    @field_validator("mlflow")
    @classmethod
    def _can_be_shared(cls, uri: str | None) -> str | None:
        return _without_secret(uri)


def _without_secret(uri: str | None) -> str | None:
    if uri is not None and without_password(uri) != uri:
        raise ValueError("should hold no password, since run folders get shared; use the environment")
    return uri


class Experiment(Section):
    version: int = Field(default=1, ge=1, le=1)
    name: str = Field(min_length=1, max_length=100)
    seed: str = "1"
    env_id: str = DEFAULT_ENV
    env: SerializeAsAny[EnvSettings] = AssistedSettings()
    backend: Literal["local", "workers"] = "local"
    workers: Workers = Workers()
    network: NetworkSettings = NetworkSettings()
    start_from: str | None = None
    algorithm: Literal["ppo", "appo", "impala"] | ClassName = "ppo"
    callbacks: list[ClassName] = []
    ppo: Ppo = Ppo()
    rollout: Rollout = Rollout()
    learner: Learner = Learner()
    real_games: RealGames = RealGames()
    stages: dict[str, Stage] = {}
    validation: Validation = Validation()
    stop: Bounds = Bounds()
    checkpoint: Checkpoint = Checkpoint()
    games: Games = Games()
    search: Search = Search()
    tracking: Tracking = Tracking()
    redis: str | None = None

    @property
    def base_algorithm(self) -> str:
        """`ppo`, `appo` or `impala`: the algorithm, or the one that a user's class extends."""
        if ":" not in self.algorithm:
            return self.algorithm
        from ray.rllib.algorithms import APPO, IMPALA, PPO

        own = load_class(self.algorithm, object)
        for base in PPO, APPO, IMPALA:
            if issubclass(own, base):
                return str(base.__name__.lower())
        raise ValueError(f"algorithm: {self.algorithm} must be a subclass of RLlib's PPO, APPO or IMPALA")

    @property
    def asynchronous(self) -> bool:
        """Whether the runners play on while the learners learn."""
        return self.base_algorithm != "ppo"

    @property
    def batch(self) -> int:
        """The fewest env steps of one iteration."""
        real = self.real_games
        return real.games * real.steps if real.role == "alone" else self.rollout.batch

    @property
    def learner_on_head(self) -> bool:
        """Only the head is sure to have the run folder, and a file to start from."""
        return self.checkpoint.storage is None or self.start_from not in (None, *AGENTS)

    @property
    def has_selfplay(self) -> bool:
        return any(stage.is_selfplay for stage in self.stages.values())

    @property
    def only_selfplay(self) -> bool:
        return self.has_selfplay and all(stage.is_selfplay for stage in self.stages.values())

    @property
    def reserved_runners(self) -> int:
        """Self-play reserves none, and takes CPUs as they come free."""
        return 0 if self.only_selfplay else self.rollout.runners

    @property
    def validation_decks(self) -> tuple[str, ...]:
        """Those that the run is for: the last stage's, unless `env` has a deck other than the default."""
        listed = [*self.stages.values()][-1].curriculum.decks if self.stages else ()
        return listed if listed and self.env.deck == EnvSettings().deck else (self.env.deck,)

    def stage_named(self, name: str | None) -> Stage:
        """A run without stages has one, with no name."""
        return Stage() if name is None else self.stages[name]

    def ppo_in(self, stage: Stage) -> Ppo:
        return self.ppo.model_copy(update=stage.model_dump(exclude_none=True)["ppo"])

    def selfplay_in(self, stage: Stage) -> SelfPlay:
        if stage.kind != "td":
            return stage.selfplay
        td, ppo = stage.td, self.ppo_in(stage)
        return SelfPlay(
            search_share=0,
            guidance=td.guidance,
            exploration=td.exploration,
            window=td.replay,
            prior=td.prior,
            td_lambda=ppo.gae_lambda,
            reuse=ppo.epochs * _STEPS_A_ROUND,
        )

    @model_validator(mode="after")
    def _minibatch_fits(self) -> Self:
        if self.real_games.role == "alone":
            made_of = "real_games.count times real_games.steps"
        else:
            made_of = "rollout.envs times rollout.steps, for each runner"
        for name, stage in (self.stages or {"": Stage()}).items():
            size = self.ppo_in(stage).minibatch
            key = "ppo.minibatch" if size == self.ppo.minibatch else f"stages.{name}.ppo.minibatch"
            if size > self.batch and not stage.is_selfplay:
                raise ValueError(f"{key} is {size}, but an iteration has only {self.batch} steps ({made_of})")
            if size < 2 * self.learner.count:
                raise ValueError(f"{key} is {size}, too few to share among {self.learner.count} learners")
        return self

    @model_validator(mode="after")
    def _parts_combine(self) -> Self:
        trains_on_real = self.real_games.games and self.real_games.role != "evaluate"
        if trains_on_real and (self.asynchronous or self.stages):
            raise ValueError(
                "stages, APPO and IMPALA do not train on real games: set real_games.role to evaluate"
            )
        if self.validation.effort is not None and not self.has_selfplay:
            raise ValueError("validation.effort needs a stage of self-play")
        return self

    @model_validator(mode="after")
    def _stages_can_run(self) -> Self:
        has_clone = self.start_from is not None
        for number, (name, stage) in enumerate(self.stages.items(), 1):
            if not re.fullmatch(r"[\w-]{1,40}", name):
                raise ValueError(f"a stage's name is up to 40 letters, digits, - and _, not {name[:50]!r}")
            try:
                if number < len(self.stages) and not stage.ends:
                    raise ValueError("it needs `steps` or `seconds`, since another stage follows")
                if stage.pull and not has_clone:
                    raise ValueError("`pull` needs a clone: an earlier imitate stage, or start_from")
                if stage.teacher not in (None, *AGENTS) and self.backend != "local" and not stage.is_selfplay:
                    raise ValueError("only built-in teachers run on engine workers: set `backend: local`")
                if stage.is_selfplay:
                    self._check_selfplay(stage)
                elif self.network.kind == "sets":
                    raise ValueError("a network of the kind `sets` learns only by `kind: selfplay`")
                stage.curriculum.check(self.env)
            except ValueError as error:
                raise ValueError(f"stages.{name}: {error}") from None
            has_clone |= stage.kind != "ppo"
        return self

    def _check_selfplay(self, stage: Stage) -> None:
        if self.start_from is None and not self.network.values_afterstates:
            raise ValueError("self-play needs `network.kind: sets`, or the built-in `afterstate`")
        if getattr(self.env, "autoplay", None) != "cards":
            raise ValueError("self-play learns the choices between rounds, so it needs `env.autoplay: cards`")
        if self.backend == "workers" and (self.network.features or ":" in stage.kind):
            raise ValueError(
                "engine workers run no features or kind of stage of your own: set `backend: local`"
            )
        if self.asynchronous or (self.algorithm != "ppo" and self.only_selfplay and stage.kind != "td"):
            raise ValueError("self-play has an algorithm of its own, so leave `algorithm` out")

    @model_validator(mode="after")
    def _network_fits(self) -> Self:
        self.network.check(self.env_id)
        return self

    @field_validator("algorithm", mode="before")
    @classmethod
    def _known_algorithm(cls, name: object) -> object:
        if name not in ("ppo", "appo", "impala") and ":" not in str(name):
            raise ValueError("should be ppo, appo, impala, or a class of your own as module:Class")
        return name

    def seed_for(self, purpose: str, stream: int = 0) -> int:
        """A 32-bit seed that follows from the experiment's own, which is any text."""
        return int.from_bytes(hashlib.sha256(f"{purpose} {stream} {self.seed}".encode()).digest()[:4])

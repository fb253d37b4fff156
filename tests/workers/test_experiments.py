import pytest
import torch

from balatro_cluster.experiments.files import load_study, shipped_experiments
from balatro_cluster.training.ppo.rollout import Collector, make_env
from balatro_cluster.training.ppo.stages import stage_kind
from balatro_cluster.training.selfplay.sources import Batch, LocalGames
from balatro_cluster.training.selfplay.stage import stage_named
from balatro_cluster.training.selfplay.workers_games import WorkersGames
from balatro_policies.evaluator import Evaluator, build_value_network
from balatro_policies.network import build_network
from balatro_policies.selfplay.games import read_games
from tests.workers.test_remote_batch import assert_same


def first_game(experiment, name):
    stage = stage_named(experiment, name)
    evaluator = Evaluator(build_value_network(experiment.network), endless=experiment.env.endless)
    remote = experiment.backend == "workers"
    source, batch = (
        WorkersGames(stage, evaluator, 7, 0) if remote else LocalGames(stage, evaluator, 7),
        Batch(name),
    )
    while not batch.files:
        source.advance(batch)
        source.complete(batch)
    source.close()
    game = next(read_games(batch.files[0].data))
    return {"seed": game.seed, "moves": [move.to_dict() for move in game.moves]}


def fragments(name, *overrides):
    """A few steps of each stage in turn, as a runner plays them."""
    (_, experiment), *_ = load_study(shipped_experiments()[name], overrides).points
    few = experiment.rollout.model_copy(update={"envs": 2, "steps": 4})
    experiment = experiment.model_copy(update={"rollout": few})
    torch.manual_seed(0)
    if experiment.only_selfplay:
        return [first_game(experiment, stage) for stage in experiment.stages]
    env = make_env(experiment)
    collector, played = Collector(env, build_network(env.encoding, experiment.network), experiment, 0), []
    for stage in (stage_kind(experiment, stage) for stage in experiment.stages or [None]):
        env.set_curriculum(stage.settings.curriculum)
        played.append(vars(stage.sample(collector, 4)))
    env.close()
    return played


@pytest.mark.parametrize("name", sorted(shipped_experiments().keys() - {"real-game"}))
def test_each_stage_of_a_shipped_experiment_plays_on_an_engine_worker_as_it_does_locally(serve, name):
    remote = fragments(name, "backend=workers", f"workers.addresses={serve().address}")
    assert_same(remote, fragments(name, "backend=local"))

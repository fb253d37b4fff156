"""Trains one run on this machine: starts Ray, runs the trial under Tune, and keeps its results."""

import traceback
from collections.abc import Callable
from contextlib import closing

from balatro_cluster.local_ray import local_ray
from balatro_cluster.training.interruption import Interruption
from balatro_cluster.training.launch import Launch
from balatro_cluster.training.recorder import Progress, Recorder
from balatro_envs.files import write_atomically


class TrainingFailed(RuntimeError):
    """Training broke after it had started. The run folder has the traceback."""


def train(launch: Launch, on_progress: Callable[[Progress], None], interruption: Interruption) -> str | None:
    """Trains from the folder's checkpoint, if it has one, until a `stop` bound or an interruption.

    Returns a warning if some wins have not reached the leaderboard.
    """
    folder, experiment = launch.folder, launch.experiment
    first_stream = folder.begin(experiment, launch.overrides)
    recorder = Recorder(folder, experiment, launch.leaderboard)
    try:
        with closing(recorder), local_ray():
            from balatro_cluster.training.tuning import run_trial

            if interruption.signal is None:
                run_trial(folder, experiment, first_stream, recorder, on_progress, interruption)
        finished = experiment.stop.reached(folder.state.steps, folder.state.seconds)
        folder.state.status = "finished" if finished else "interrupted"
    except KeyboardInterrupt:
        folder.state.status = "interrupted"
    except Exception as error:
        folder.state.status = "failed"
        write_atomically(folder.error, traceback.format_exc())
        cause = (str(error).strip() or type(error).__name__).splitlines()[-1]
        raise TrainingFailed(f"training failed: {cause} (the traceback is in {folder.error})") from error
    finally:
        folder.save_state()
    return recorder.wins.trouble

"""An evaluation's results, for people."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from balatro_cluster.evaluation.evaluation import Cell, Evaluation
from balatro_cluster.evaluation.match import Match
from balatro_engine import catalogue
from balatro_envs.replays.words import number, stake_name
from balatro_envs.seeds import list_of
from balatro_policies.results import Player, Summary
from balatro_rl.terminal import print_table, printable, say

_SHOWN_CAUSES = 8
_SHOWN_GAMES = 10


def print_results(contest: Evaluation | Match) -> None:
    seeds = _seeds_in_words({deal.seed for deal in contest.deals})
    print(f"{task_in_words(contest.goal, contest.decks, contest.stakes)}, on {seeds}")
    if isinstance(contest, Match):
        _print_match(contest)
    elif len(contest.results) == 1:
        _print_cell(contest.results[0])
    else:
        _print_grids(contest.results)
        _print_means(contest)
    if contest.save is not None:
        say(f"The replays are in {contest.save}")


def _print_match(match: Match) -> None:
    test = match.test
    rows = [
        [*_who(each), each.games, each.wins, f"{each.win_rate:.1%}", f"{each.cpu_seconds_per_game:.3g}"]
        for each in match.summaries
    ]
    _print_agents(["games", "wins", "win rate", "CPU s/game"], rows)
    first, second = (printable(each.label) for each in match.entrants)
    how = ", with measured luck removed" if match.measures_luck else ""
    print(f"\nDifference{how}: {difference_in_words(test.difference, test.interval)}")
    verdicts = {
        "first": f"{first} is stronger.",
        "second": f"{second} is stronger.",
        "equal": f"They are within {match.margin:g} points of each other.",
        "undecided": "Undecided: it takes more games to tell them apart.",
    }
    print(verdicts[test.verdict])


def task_in_words(goal: str, decks: Sequence[str], stakes: Sequence[int]) -> str:
    deck = catalogue.name_of(decks[0]) if len(decks) == 1 else f"{len(decks)} decks"
    return f"{goal}, {deck}, {stake_name(stakes[0]) if len(stakes) == 1 else f'{len(stakes)} stakes'}"


def difference_in_words(difference: float, interval: tuple[float, float]) -> str:
    low, high = (100 * end for end in interval)
    return f"{100 * difference:+.1f} points (95% interval {low:+.1f} to {high:+.1f})"


def _who(player: Player) -> list[object]:
    return [player.agent, "-" if player.effort is None else player.effort, player.weights_hash or "-"]


def _print_agents(columns: list[str], rows: list[list[object]]) -> None:
    print()
    print_table(["agent", "effort", "weights", *columns], rows, left=("agent",))


def _print_means(evaluation: Evaluation) -> None:
    rows = [
        [*_who(player), mean.games, f"{mean.win_rate:.1%}", "{:.1%} to {:.1%}".format(*mean.interval)]
        for player, mean in zip(evaluation.results[0].summaries, evaluation.means, strict=True)
    ]
    _print_agents(["games", "win rate", "95% interval"], rows)


def _seeds_in_words(seeds: set[str]) -> str:
    if len(seeds) == 1:
        return f"the seed {min(seeds)}"
    lists = set(map(list_of, seeds))
    name = lists.pop() if len(lists) == 1 else None
    return f"{len(seeds):,} {name} seeds" if name else f"{len(seeds):,} seeds"


def _print_cell(cell: Cell) -> None:
    columns = ["games", "wins", "win rate", "95% interval", "mean ante", "CPU s/game"]
    _print_agents(columns, [_row(summary) for summary in cell.summaries])
    for summary in cell.agents:
        print(f"\n{printable(summary.agent)}")
        print("  ante reached ", ", ".join(f"{ante}: {count}" for ante, count in summary.antes.items()))
        if cell.goal == "endless":
            _print_endless(summary)
        elif summary.losses:
            print("  lost runs    ", _commonest(summary.losses))
    if (comparison := cell.comparison) is not None:
        names = [printable(summary.agent) for summary in cell.agents]
        print(f"\nSeeds won only by {names[0]}: {comparison.only_first}")
        print(f"Seeds won only by {names[1]}: {comparison.only_second}")
        difference = difference_in_words(comparison.difference, comparison.interval)
        print(f"Difference: {difference}, p = {comparison.p_value:.2g}")


def _row(summary: Summary) -> list[object]:
    low, high = summary.interval
    wins = [summary.games, summary.wins, f"{summary.win_rate:.1%}", f"{low:.1%} to {high:.1%}"]
    return [*_who(summary), *wins, f"{summary.mean_ante:.2f}", f"{summary.cpu_seconds_per_game:.3g}"]


def _commonest(counts: Mapping[str, int]) -> str:
    causes = list(counts.items())
    if rest := causes[_SHOWN_CAUSES:]:
        causes[_SHOWN_CAUSES:] = [("others", sum(count for _, count in rest))]
    return ", ".join(f"{cause}: {count}" for cause, count in causes)


def _print_endless(summary: Summary) -> None:
    print("  ended by     ", _commonest(summary.ended_by))
    print(f"  last round    median {number(summary.median_score)} chips, best {number(summary.best_score)}\n")
    games = sorted(summary.results.items(), key=lambda game: (-game[1].ante, -float(game[1].score)))
    print_table(
        ["seed", "ante", "last round's chips", "ended by"],
        [[seed, game.ante, number(game.score), game.ended_by] for seed, game in games[:_SHOWN_GAMES]],
        left=("seed", "ended by"),
    )
    if len(games) > _SHOWN_GAMES:
        print(f"These are the {_SHOWN_GAMES} furthest games. --json has them all.")


def _print_grids(cells: Sequence[Cell]) -> None:
    """For each agent, a table with a row for each deck and a column for each stake."""
    for summaries in zip(*(cell.summaries for cell in cells), strict=True):
        agent = printable(summaries[0].agent)
        margin = max(abs(end - each.win_rate) for each in summaries for end in each.interval)
        print(f"\n{agent}: win rate, with each cell's 95% interval within ±{100 * margin:.1f} points")
        _print_grid(cells, [summary.win_rate for summary in summaries], ".1%")
        if cells[0].goal == "endless":
            print(f"\n{agent}: mean ante")
            _print_grid(cells, [summary.mean_ante for summary in summaries], ".2f")


def _print_grid(cells: Sequence[Cell], figures: Sequence[float], style: str) -> None:
    rows: dict[str, list[float]] = {}
    for cell, figure in zip(cells, figures, strict=True):
        rows.setdefault(catalogue.name_of(cell.deck), []).append(figure)
    stakes = list(dict.fromkeys(stake_name(cell.stake).removesuffix(" Stake") for cell in cells))
    if len(rows) > 1:
        rows["mean"] = [fmean(column) for column in zip(*rows.values(), strict=True)]
    if len(stakes) > 1:
        stakes, rows = [*stakes, "mean"], {deck: [*row, fmean(row)] for deck, row in rows.items()}
    lines = [[deck, *(format(figure, style) for figure in row)] for deck, row in rows.items()]
    print_table(["deck", *stakes], lines, left=("deck",))

"""`seeds`: what a seed offers, and which seeds offer what is wanted."""

import json
import sys
import textwrap
from contextlib import closing
from typing import TYPE_CHECKING, Annotated, Any

import typer

from balatro_rl.commands.options import (
    INTERRUPTED,
    ClusterAddress,
    Deck,
    Json,
    KeysFolder,
    Processes,
    Stake,
    command_group,
)
from balatro_rl.terminal import printable, progress_bar

if TYPE_CHECKING:
    from balatro_policies.foresight.finder import Findings, Hit, Sweep

app = command_group("Show what a seed offers, and find seeds that offer what you want.")

_WIDTH = 110
_WHAT_CHANGES_IT = """\
This is what a player meets who has everything unlocked, plays every blind, opens every pack and takes only
The Soul. These choices change it:
  Bosses    A Boss Tag, Director's Cut or Retcon draws the next boss early, which can shift all later ones.
  Vouchers  A bought voucher never comes again, and its upgrade joins the pool: either can change a later one.
  Tags      Only Hieroglyph and Petroglyph. An ante that they repeat gets a new boss, tags and voucher.
  Shop      An ante's shops and rerolls all deal from its one queue. Without Showman, a card that you hold or
            that is on the shelf is replaced by another. Enhanced cards, a secret hand and Gros Michel's end
            add cards to the pool. Merchant, Tycoon, Magic Trick and Illusion vouchers change the kinds of
            card, and Hone and Glow Up their editions.
  Packs     A skipped blind has no shop, so the ante's next shop gets its packs. Packs of one kind deal from
            one queue, tags' packs included, so an unopened pack leaves its cards to the next. Cards that you
            hold are replaced, as in the shop, and Omen Globe and Telescope change what is inside.
  Souls     Legendary jokers come in one order for the whole run, whichever Soul you take."""


@app.command()
def show(
    seed: Annotated[str, typer.Argument(metavar="SEED")],
    deck: Deck = "red",
    stake: Stake = "white",
    antes: Annotated[int, typer.Option(min=1, max=38, metavar="N", help="Up to this ante. Default: 8.")] = 8,
    rerolls: Annotated[
        int, typer.Option(min=0, max=100, metavar="N", help="Rerolls to show in each shop. Default: 2.")
    ] = 2,
    as_json: Json = False,
) -> None:
    """List each ante's boss, tags, voucher, shop queue and packs."""
    from balatro_engine import catalogue
    from balatro_envs.replays.words import stake_name
    from balatro_policies.foresight.survey import survey

    seed, deck, number = catalogue.normal_seed(seed), catalogue.deck_key(deck), catalogue.stake_number(stake)
    listed = survey(seed, deck, number, antes, rerolls)
    if as_json:
        print(json.dumps({"version": 1, "seed": seed, "deck": deck, "stake": number, "antes": listed}))
        return
    print(f"Seed {seed}, {catalogue.name_of(deck)}, {stake_name(number)}")
    for ante in listed:
        print(f"\nAnte {ante['ante']}")
        _print_row("Boss", catalogue.name_of(ante["boss"]))
        _print_row("Voucher", catalogue.name_of(ante["voucher"]))
        for blind, tag in zip(("Small", "Big"), ante["tags"], strict=True):
            _print_row(f"Skip {blind}", _offer_in_words(tag))
        _print_row("Shop queue", _items_in_words(ante["shop_queue"]))
        for pack in ante["packs"]:
            _print_row(f"Before {pack['before']}", _offer_in_words(pack))
    print(f"\n{_WHAT_CHANGES_IT}")


def _print_row(label: str, text: str) -> None:
    print(textwrap.fill(text, _WIDTH, initial_indent=f"  {label:14}", subsequent_indent=" " * 18))


def _offer_in_words(offer: dict[str, Any]) -> str:
    from balatro_engine.catalogue import name_of

    return name_of(offer["key"]) + (f": {_items_in_words(offer['cards'])}" if offer["cards"] else "")


def _items_in_words(items: list[dict[str, Any]]) -> str:
    from balatro_envs.replays.words import card_in_words

    return ", ".join(card_in_words(item, stickers=True) for item in items).replace("The Soul,", "The Soul ->")


@app.command()
def find(
    want: Annotated[
        list[str],
        typer.Option(
            metavar="ITEM[@ANTE]",
            help='A joker, voucher, tag or boss, and the ante to have it by (default: 8), as in "Negative '
            'Blueprint@2". Repeat it for more.',
        ),
    ],
    deck: Deck = "red",
    stake: Stake = "white",
    count: Annotated[int, typer.Option(min=1, metavar="N", help="Stop at this many seeds. Default: 5.")] = 5,
    seconds: Annotated[
        float, typer.Option(metavar="N", help="Stop after this much CPU time, over all cores. Default: 120.")
    ] = 120.0,
    workers: Processes = None,
    address: ClusterAddress = None,
    keys: KeysFolder = None,
    as_json: Json = False,
) -> None:
    """Find seeds that offer all the wanted items, with the moves that get them."""
    from balatro_cluster.foresight.workers import Workers
    from balatro_envs.replays.words import number
    from balatro_policies.foresight.finder import Findings, Sweep

    sweep, pool = Sweep.of(want, deck, stake, count, seconds), Workers(workers, address)
    total, status = Findings([]), 0
    try:
        with progress_bar("searching", count) as show_progress, closing(pool.find(sweep)) as pieces:
            for piece in pieces:
                total.add(piece)
                if not as_json:
                    print("".join(_hit_in_words(hit, sweep) for hit in piece.hits), end="", flush=True)
                show_progress(len(total.hits), f"{number(total.searched)} seeds searched")
    except KeyboardInterrupt:
        status = INTERRUPTED
    except BrokenPipeError:
        raise  # As after `| head`, where Typer ends quietly.
    except OSError as error:
        print(printable(f"error: {error}"), file=sys.stderr)
        status = 1
    if as_json:
        print(json.dumps(_report(sweep, total)))
    else:
        advice = "" if len(total.hits) == count or status else " More --seconds may find more."
        found = f"Found {len(total.hits)} in {number(total.searched)} seeds"
        print(f"{found} and {total.cpu_seconds:.1f} CPU-seconds.{advice}", file=sys.stderr)
    raise typer.Exit(status or int(not total.hits))


def _hit_in_words(hit: "Hit", sweep: "Sweep") -> str:
    """All but the seed is a comment, so that the output is a list of seeds."""
    from balatro_engine import Game
    from balatro_engine.catalogue import name_of
    from balatro_envs.replays.words import move_in_words, stake_name

    lines = [f"{hit.seed}  # {name_of(sweep.deck)}, {stake_name(sweep.stake)}"]
    if not hit.moves:
        lines.append("# Only offered: the solver found no way to survive and pay for it all.")
    game = Game(hit.seed, sweep.deck, sweep.stake, endless=True)
    for move in hit.moves:
        lines.append(f"#   {move_in_words(move, game.view())}")
        game.step(move)
    return "\n".join(lines) + "\n"


def _report(sweep: "Sweep", total: "Findings") -> dict[str, Any]:
    return {
        "version": 1,
        "deck": sweep.deck,
        "stake": sweep.stake,
        "searched": total.searched,
        "cpu_seconds": round(total.cpu_seconds, 3),
        "seeds_per_second": round(total.searched / total.search_seconds) if total.search_seconds else None,
        "seeds": [{"seed": hit.seed, "proved": bool(hit.moves), "moves": hit.moves} for hit in total.hits],
    }

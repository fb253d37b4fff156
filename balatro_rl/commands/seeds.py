"""`seeds`: what a seed offers, and which seeds offer what is wanted."""

import json
import textwrap
from contextlib import closing
from typing import Annotated, Any

import typer

from balatro_cluster.foresight.workers import Workers
from balatro_engine import Game, catalogue
from balatro_engine.catalogue import name_of, normal_seed, typed_seed
from balatro_engine.core.cards import RANK_LETTERS, SUIT_NAMES
from balatro_envs.replays.verify import hand_named
from balatro_envs.replays.words import card_in_words, move_in_words, number, setting_in_words
from balatro_policies.foresight.finder import Findings, Hit, Sweep
from balatro_policies.foresight.survey import survey
from balatro_rl.commands.options import (
    INTERRUPTED,
    ClusterAddress,
    Deck,
    Json,
    KeysFolder,
    Processes,
    Stake,
)
from balatro_rl.terminal import note, progress_bar

app = typer.Typer()

_WIDTH = 110
_TELESCOPE_PLANET = "your most played hand's Planet"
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
            hold are replaced, as in the shop, and Omen Globe changes what is inside.
  Telescope A Celestial Pack's first card is then the Planet of your most played hand. Where that Planet is
            listed after it, another takes its place. The Nebula Deck starts with Telescope: name the hand
            with --most-played to see its packs exactly.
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
    most_played: Annotated[
        str | None, typer.Option(metavar="HAND", help="Your most played hand, which Telescope follows.")
    ] = None,
    as_json: Json = False,
) -> None:
    """List each ante's boss, tags, voucher, shop queue and packs."""
    seed, deck, number = as_typed(seed), catalogue.deck_key(deck), catalogue.stake_number(stake)
    game = Game(seed, deck, number, endless=True)
    listed = survey(game, antes, rerolls, most_played and hand_named(most_played, "--most-played"))
    cards = [card["key"] for card in game.view()["unseen"]]
    if as_json:
        about = {"version": 1, "seed": seed, "deck": deck, "stake": number}
        print(json.dumps(about | {"starting_cards": cards, "antes": listed}))
        return
    print(f"Seed {seed}, {setting_in_words(deck, number)}")
    if deck == "b_erratic":
        _print_deck(cards)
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


def as_typed(text: str) -> str:
    """The seed that typing this into the game gives, with a note if that is another."""
    seed = typed_seed(text)
    if seed != normal_seed(text):
        note(f"{normal_seed(text)} is read as {seed}, as the game's seed box turns 0 into O.")
    return seed


def _print_deck(keys: list[str]) -> None:
    print("\nStarting deck")
    for suit in SUIT_NAMES:
        ranks = sorted((key[2] for key in keys if key[0] == suit[0]), key=RANK_LETTERS.index, reverse=True)
        _print_row(f"{len(ranks):2} {suit}", " ".join(ranks).replace("T", "10"))


def _print_row(label: str, text: str) -> None:
    print(textwrap.fill(text, _WIDTH, initial_indent=f"  {label:14}", subsequent_indent=" " * 18))


def _offer_in_words(offer: dict[str, Any]) -> str:
    return name_of(offer["key"]) + (f": {_items_in_words(offer['cards'])}" if offer["cards"] else "")


def _items_in_words(items: list[dict[str, Any]]) -> str:
    names = (card_in_words(item, stickers=True) if item["key"] else _TELESCOPE_PLANET for item in items)
    return ", ".join(names).replace("The Soul,", "The Soul ->")


@app.command()
def find(
    want: Annotated[
        list[str],
        typer.Option(
            metavar="ITEM[@ANTE]",
            help="A joker, consumable, voucher, tag or boss, and the ante to have it by (default: 8), as in "
            '"Negative Blueprint@2"; or cards of the Erratic Deck, as in "10 Aces". Repeat it for more.',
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
        note(f"error: {error}")
        status = 1
    if as_json:
        print(json.dumps(_report(sweep, total)))
    else:
        advice = "" if len(total.hits) == count or status else " More --seconds may find more."
        found = f"Found {len(total.hits)} in {number(total.searched)} seeds"
        note(f"{found} and {total.cpu_seconds:.1f} CPU-seconds.{advice}")
    raise typer.Exit(status or int(not total.hits))


def _hit_in_words(hit: Hit, sweep: Sweep) -> str:
    """All but the seed is a comment, so that the output is a list of seeds."""
    lines = [f"{hit.seed}  # {setting_in_words(sweep.deck, sweep.stake)}"]
    if hit.moves is None:
        lines.append("# Only offered: the solver found no way to survive and pay for it all.")
    game = Game(hit.seed, sweep.deck, sweep.stake, endless=True)
    for move in hit.moves or ():
        lines.append(f"#   {move_in_words(move, game.view())}")
        game.step(move)
    return "\n".join(lines) + "\n"


def _report(sweep: Sweep, total: Findings) -> dict[str, Any]:
    return {
        "version": 1,
        "deck": sweep.deck,
        "stake": sweep.stake,
        "searched": total.searched,
        "cpu_seconds": round(total.cpu_seconds, 3),
        "seeds_per_second": round(total.searched / total.search_seconds) if total.search_seconds else None,
        "seeds": [
            {"seed": hit.seed, "proved": hit.moves is not None, "moves": hit.moves or []}
            for hit in total.hits
        ],
    }

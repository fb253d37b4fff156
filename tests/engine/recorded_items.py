"""Counts the items that the recordings put to work. As a module, prints docs/fidelity.md's table."""

from balatro_engine import Game
from balatro_engine.catalogue import MODIFIERS, keys, name_of
from balatro_envs.replays.verify import game_of
from tests.engine.recordings import UNEXPLAINED_HANDS, names, repaired, scored_hands, supplied

_GROUPS = {
    "Jokers owned as a hand was played": keys("joker"),
    "Tarots used": keys("tarot"),
    "Planets used": keys("planet"),
    "Spectrals used": keys("spectral"),
    "Vouchers bought": keys("voucher"),
    "Tags gained": keys("tag"),
    "Bosses played against": keys("blind")[2:],
    "Packs opened": keys("pack"),
    "Enhancements, editions, seals and stickers in play": list(MODIFIERS),
}


def _at_work(view, action):
    """The keys of what this move brings into play."""
    kind, area, index = action["type"], action.get("area"), action.get("index")
    if kind == "play":
        yield view["boss"] if view["blind"] == "Boss" else None
        for thing in view["jokers"] + view["hand"]:
            yield from (thing.get(name) for name in ("key", "enhancement", "edition", "seal"))
            yield from (name for name in ("eternal", "perishable", "rental") if name in thing)
    elif kind == "use":
        yield view["consumables"][index]["key"]
    elif kind == "pick" and view["pack_cards"][index]["key"].startswith("c_"):
        yield view["pack_cards"][index]["key"]
    elif kind == "buy" and (area != "shop" or action.get("use")):
        yield view["shop" if area == "shop" else f"{area}s"][index]["key"]
    elif kind == "skip_blind":
        yield view["skip_tags"][view["blind"] == "Big"]
    yield view.get("pack")


def coverage_table():
    met = set()
    for name in names():
        run = repaired(name)
        game = game_of(run, **supplied(name))
        for step in run.steps[1:]:
            met.update(_at_work(game.view(reveal=True), step.action))
            game.step(step.action)
    for name, hand in scored_hands().items():
        if name not in UNEXPLAINED_HANDS:
            met.update(joker["key"] for joker in Game.from_view(hand["view"]).view(reveal=True)["jokers"])
    rows = ["| Items | Recorded | Never recorded |", "|---|---|---|"]
    for title, group in _GROUPS.items():
        missing = [name_of(key) for key in group if key not in met]
        rows.append(f"| {title} | {len(group) - len(missing)} of {len(group)} | {', '.join(missing)} |")
    return "\n".join(rows)


if __name__ == "__main__":
    print(coverage_table())

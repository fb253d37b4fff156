"""A position as a picture."""

import textwrap
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from balatro_engine.catalogue import name_of
from balatro_envs.replays.words import card_in_words, number

_ROWS = ("jokers", "consumables", "shop", "vouchers", "packs", "pack_cards", "hand")
_ON_SALE = ("shop", "vouchers", "packs")

_FRAME = 960, 544  # Video encoders want every frame the same size, in multiples of 16.
_MARGIN, _LINE, _CARD_WIDTH, _ROW_HEIGHT = 12, 18, 112, 108
# The built-in font has no suit signs.
_SUITS = {
    "♠": ("Spades", "black"),
    "♥": ("Hearts", "red"),
    "♣": ("Clubs", "blue"),
    "♦": ("Diamonds", "chocolate"),
}


def draw_view(view: dict[str, Any]) -> NDArray[np.uint8]:
    """A tile with the name of each card."""
    from PIL import Image, ImageDraw

    image = Image.new("RGB", _FRAME, "darkslategray")
    draw, rows, top = ImageDraw.Draw(image), _rows(view), _MARGIN + 3 * _LINE
    draw.text((_MARGIN, _MARGIN), "\n".join(_status(view)), "white", _font(16))
    height = min(_ROW_HEIGHT, (_FRAME[1] - top) // max(1, len(rows)))
    for row, cards in rows.items():
        draw.text((_MARGIN, top), row, "white", _font(12))
        pitch = min(_CARD_WIDTH, (_FRAME[0] - 2 * _MARGIN - _CARD_WIDTH) // max(1, len(cards) - 1))
        for place, words in enumerate(cards):
            left, colour = _MARGIN + place * pitch, "black"
            for sign, (suit, ink) in _SUITS.items():
                if sign in words:
                    words, colour = words.replace(sign, f" of {suit}"), ink
            tile = left, top + _LINE, left + _CARD_WIDTH - 4, top + height - 4
            draw.rounded_rectangle(tile, 6, "ivory", "gray")
            draw.text((left + 5, top + _LINE + 4), textwrap.fill(words, 15), colour, _font(13))
        top += height
    return np.array(image)


@cache
def _font(size: int) -> Any:
    from PIL import ImageFont

    return ImageFont.load_default(size)


def _status(view: dict[str, Any]) -> list[str]:
    phase, boss = view["phase"].replace("_", " "), name_of(view["boss"])
    lines = [f"Ante {view['ante']}, round {view['round']}, ${view['money']}, {phase}. Boss: {boss}"]
    if view["phase"] in ("selecting_hand", "round_eval", "game_over"):
        lines.append(
            f"{number(view['chips'])} of {number(view['target'])} chips, "
            f"{view['hands_left']} hands and {view['discards_left']} discards left"
        )
    return lines


def _rows(view: dict[str, Any]) -> dict[str, list[str]]:
    def words(card: dict[str, Any], row: str) -> str:
        return card_in_words(card) + (f" ${card['cost']}" if row in _ON_SALE else "")

    return {row.replace("_", " "): [words(card, row) for card in view[row]] for row in _ROWS if view.get(row)}

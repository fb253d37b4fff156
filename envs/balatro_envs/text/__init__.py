"""The game in words, for people and language models: a position, and moves to words and back."""

from balatro_envs.replays.words import move_in_words as move_in_words
from balatro_envs.text.moves import move_forms as move_forms
from balatro_envs.text.moves import move_from_words as move_from_words
from balatro_envs.text.position import RULES as RULES
from balatro_envs.text.position import position_in_words as position_in_words

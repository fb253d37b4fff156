"""What a language model can do with a game, all in words. It learns only what a player sees."""

from balatro_cluster.bots.seat import Seat
from balatro_cluster.sessions.session import Header, new_game
from balatro_engine import HAND_NAMES, Game
from balatro_engine.game import state_of
from balatro_engine.lookahead.facts.fair import fair_copy
from balatro_engine.lookahead.facts.preview import Previewer
from balatro_envs.replays.telling import tell
from balatro_envs.replays.words import number
from balatro_envs.text import move_forms, move_from_words, move_in_words, position_in_words


class Tools:
    """A model reads these docstrings. A refusal is a `ValueError` that says why."""

    def __init__(self, seat: Seat) -> None:
        self._seat = seat

    def start(self, deck: str = "red", stake: str | int = "white", seed: str = "") -> str:
        """Starts a new game, in place of any other, and shows it. Without a seed, a secret one is drawn."""
        config = {"deck": deck, "stake": stake} | ({"seed": seed} if seed else {})
        self._seat.begin(Header.of(config, new_game(config)))
        return self.look()

    def look(self) -> str:
        """Shows the position, with the rule of everything in it, and how to write a move."""
        view = self._game().view()
        return f"{position_in_words(view)}\n{move_forms(view)}"

    def preview(self, cards: str) -> str:
        """Tells what playing these cards, such as `KS KH` or `#1 #2`, would score. It changes nothing."""
        game = self._game()
        view = game.view()
        move = move_from_words(f"play {cards}", view)
        game.redeal(0).step(move)
        if any("face_down" in view["hand"][index] for index in move.cards):
            return "Nobody can tell, since one of these cards is face down."
        previewer = Previewer(fair_copy(state_of(game)))
        score, play = previewer.score(previewer.state.hand, move.mask), previewer.play
        if play.rejected:
            return f"{HAND_NAMES[play.hand]}: the boss's rule makes it score nothing."
        hidden = any("face_down" in card for card in (*view["hand"], *view["jokers"]))
        return (
            f"{HAND_NAMES[play.hand]}: {play.chips:g} Chips × {play.mult:g} Mult = {number(score)}. "
            f"The round stands at {number(view['chips'])} of {number(view['target'])}. "
            "Any chance is counted at its average." + " What is face down may change this." * hidden
        )

    def move(self, words: str) -> str:
        """Makes one move, such as `cash out`, `play KS KH` or `buy Blueprint`, and shows the result."""
        view = self._game().view()
        move = move_from_words(words, view)
        self._seat.step(move.to_dict())
        return f"Done: {move_in_words(move, view)}.\n{self.look()}"

    def replay(self) -> str:
        """Saves the game as a replay and gives its path. Of a finished game it tells every move too."""
        game = self._game()
        if self._seat.hides_seed:
            raise ValueError("a replay gives away the secret seed, so it waits until the game is over")
        path, run = self._seat.write()
        # The story names cards that were face down.
        return "\n".join([f"The replay is in {path}", *(tell(run) if game.over else ())])

    def _game(self) -> Game:
        if not self._seat.occupied:
            raise ValueError("there is no game yet; call `start`")
        return self._seat.game

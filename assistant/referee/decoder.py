"""The search for every plausible explanation of one hand's evidence.

A path decides the owner of each piece, then an explanation of each seat, then each player's challenge, and ends with
the resulting hand. `Hand.play` is the judge of legality. The search is pure and deterministic.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import islice
from typing import Any

from assistant.errors import IllegalError
from assistant.referee.config import DecoderConfig
from assistant.referee.evidence import HandEvidence, Subject, Topic
from assistant.referee.holdings import SeatExplanation, SeatRules, explain_seat
from assistant.referee.keys import merge_keys
from assistant.referee.outcomes import Outcome, find_outcome, is_move_missing
from assistant.referee.pieces import Backs, Candidate, Piece, build_pieces, find_unobserved_shows
from assistant.referee.search import NodeLimitError, generate_paths
from assistant.referee.showdown import Call, KyutenhanShowdown, Showdown, ToppanShowdown, TypedMoves
from assistant.rules.game import Game
from assistant.rules.hand import Hand
from assistant.rules.kyutenhan.hand import STOP_RANKS
from assistant.rules.moves import Fold, Move, Stand
from assistant.rules.shoe import Shoe


@dataclass(frozen=True, slots=True)
class Hypothesis:
    """`outcome` is a `Subject` if the hand cannot be settled until that is known."""

    hand: Hand
    seats: dict[str, SeatExplanation]
    outcome: Outcome | Subject
    incomplete_cost: float  # the part of `cost` that is due to moves that nobody saw
    cost: float = 0


@dataclass(slots=True)
class Decoding:
    """`hypotheses` are those within the margin, best first. `is_exhaustive` is False if a limit cut the search short.

    `error` is the rule that the best rejected explanation broke.
    """

    evidence: HandEvidence
    pieces: dict[int, Piece]
    hypotheses: list[Hypothesis] = field(default_factory=list)
    error: IllegalError | None = None
    is_exhaustive: bool = True


def decode_hand(dealt: Hand, evidence: HandEvidence, config: DecoderConfig) -> Decoding:
    """Explain `evidence` as sequences of moves in `dealt`, a hand in which no move has been made."""
    return _Search(dealt, evidence, config).run()


@lru_cache(maxsize=2)
def _get_move_trie(initial: Hand) -> dict[Move, tuple[Hand, dict[Move, Any]]]:
    """Hypotheses share long prefixes, within one search and between searches, so each prefix is played once."""
    return {}


class _Search:
    def __init__(self, dealt: Hand, evidence: HandEvidence, config: DecoderConfig) -> None:
        self._dealt, self._evidence, self._config = dealt, evidence, config
        self._typed = TypedMoves(evidence)
        backs = Backs(evidence)
        pieces = merge_keys(build_pieces(dealt, evidence, backs, config), dealt, evidence, config)
        self._unobserved_shows = find_unobserved_shows(pieces, backs) if evidence.is_over else {}
        self._decoding = Decoding(evidence, {piece.id: piece for piece in pieces})
        options = [list(piece.generate_candidates()) for piece in sorted(pieces, key=lambda piece: piece.interval.end)]
        self._fixed = [candidates[0] for candidates in options if len(candidates) == 1]
        self._disputed = [candidates for candidates in options if len(candidates) > 1]
        self._names = [holding.name for holding in dealt.holdings]
        # The count since the shuffle may be wrong, so moves are judged against a full set.
        indicator = getattr(dealt, "indicator", None)
        self._initial = replace(dealt, shoe=Shoe(dealt.shoe.game, (indicator.name,) if indicator else ()))

    def run(self) -> Decoding:
        config, decoding = self._config, self._decoding
        length = len(self._disputed) + 1 + len(self._names) + 1 + len(self._dealt.players) + 2
        paths = generate_paths(
            self._generate_options, length, config.margin, config.max_node_count, config.margin_growth
        )
        try:
            for cost, path in islice(paths, config.max_hypothesis_count):
                decoding.hypotheses.append(replace(path[-1], cost=cost))
            decoding.is_exhaustive &= len(decoding.hypotheses) < config.max_hypothesis_count
        except NodeLimitError:
            decoding.is_exhaustive = False
        return decoding

    def _generate_options(self, path: tuple[Any, ...]) -> Iterator[tuple[float, Any]]:
        """The steps are: disputed pieces, the seats' options, seats, the showdown, calls, its final cost, the hand."""
        seats_index = len(self._disputed) + 1
        calls_index = seats_index + len(self._names) + 1
        if len(path) < seats_index - 1:
            yield from ((candidate.owner_cost, candidate) for candidate in self._disputed[len(path)])
        elif len(path) < seats_index:
            options = [self._explain_seat(name, (*self._fixed, *path)) for name in self._names]
            if all(options):
                yield sum(seat[0][0] for seat in options), options
        elif len(path) < calls_index - 1:
            seat_options = path[seats_index - 1][len(path) - seats_index]
            yield from ((cost - seat_options[0][0], seat) for cost, seat in seat_options)
        elif len(path) < calls_index:
            showdown_type = KyutenhanShowdown if self._dealt.shoe.game is Game.KYUTENHAN else ToppanShowdown
            showdown = showdown_type(
                self._dealt, path[seats_index:], self._typed, self._unobserved_shows, self._evidence, self._config
            )
            yield showdown.compute_turn_cost(), showdown
        else:
            showdown, calls = path[calls_index - 1], path[calls_index : calls_index + len(self._dealt.players)]
            if len(calls) < len(self._dealt.players):
                yield from showdown.generate_calls(calls)
            elif len(path) == calls_index + len(calls):
                yield showdown.compute_final_cost(calls), None
            else:
                yield from self._generate_hypothesis(showdown, calls)

    def _explain_seat(self, name: str, pieces: Sequence[Candidate]) -> list[tuple[float, SeatExplanation]]:
        is_card_player = self._dealt.shoe.game is Game.KYUTENHAN and name != self._dealt.dealer.name
        can_hit = not isinstance(self._typed.stakes.get(name), Fold)
        rules = SeatRules(can_hit, STOP_RANKS if is_card_player else (), self._dealt.shoe.game is Game.TOPPAN)
        facts = frozenset(item for item in self._evidence.facts.items() if item[0].name == name)
        own_pieces = tuple(piece for piece in pieces if piece.owner == name)
        options, is_exhaustive = explain_seat(name, own_pieces, rules, facts, self._config)
        self._decoding.is_exhaustive &= is_exhaustive
        if (
            not is_card_player
            or name in self._typed.challenge_times
            or Subject(Topic.CALL, name) in self._evidence.facts
        ):
            return options
        # The cards of a player who is neither shown nor challenged pay nothing, so the best explanation stands for all.
        unshown = next((option for option in options if not option[1].hidden), None)
        return [option for option in options if option[1].hidden or option is unshown]

    def _generate_hypothesis(self, showdown: Showdown, calls: Sequence[Call]) -> Iterator[tuple[float, Hypothesis]]:
        try:
            hand = self._play_moves(showdown.generate_moves(calls))
            outcome = find_outcome(hand, self._dealt, showdown.seats, self._evidence, self._config.margin)
        except IllegalError as error:
            self._decoding.error = self._decoding.error or error
            return
        # Every tile is shown by the end of a Toppan hand, even where no payment needs it.
        due = (
            hand.holdings
            if self._dealt.shoe.game is Game.TOPPAN
            else [player for player in hand.players if player.called_at]
        )
        unshown = {holding.name for holding in due if not showdown.seats[holding.name].hidden}
        cost = 0.0
        if self._evidence.is_over and (unshown or is_move_missing(outcome)):
            is_supported = (
                unshown and unshown <= self._unobserved_shows.keys() and outcome != Subject(Topic.NEXT_CHALLENGE)
            )
            cost = self._config.unobserved_show if is_supported else self._config.incomplete_hand
        yield cost, Hypothesis(hand, showdown.seats, outcome, cost)

    def _play_moves(self, moves: Iterator[Move]) -> Hand:
        hand, children = self._initial, _get_move_trie(self._initial)
        for move in moves:
            if move not in children:
                if isinstance(move, Stand) and not hand.is_legal(move):  # the turn has ended by itself
                    continue
                children[move] = hand.play(move), {}
            hand, children = children[move]
        return hand

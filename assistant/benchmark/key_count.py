"""The keys that showdown-only entry takes, typed into the real window: `python -m assistant.benchmark.key_count`."""

from collections.abc import Iterable, Iterator

import assistant.ui  # noqa: F401 - imports the libraries that must precede Qt

# isort: split
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent

from assistant.night import events as e
from assistant.night.night import Night
from assistant.night.table import Table
from assistant.presentation.controls import Controls
from assistant.presentation.i18n import format_amount
from assistant.presentation.prompt import Prompt
from assistant.presentation.session import Session
from assistant.presentation.settings import SettingsStore
from assistant.rules.game import Game
from assistant.rules.hand import Hand, Phase
from assistant.rules.piece import Piece
from assistant.rules.record import Record
from assistant.rules.tiles import RED_FIVES
from assistant.simulate.bots import play_night
from assistant.ui.app import get_application
from assistant.ui.window import MainWindow

ENTER, RIGHT = "\n", "→"
_NAMED_KEYS = {ENTER: Qt.Key.Key_Return, RIGHT: Qt.Key.Key_Right}


class _Typist:
    """Chooses the keys for a simulated event from what the window shows. Each yielded character is one key."""

    def __init__(self, session: Session) -> None:
        self._session = session

    @property
    def _prompt(self) -> Prompt:
        return Controls(self._session).prompt

    def _has_turn(self, name: str, phase: Phase) -> bool:
        hand = self._session.table.hand
        return bool(hand and hand.phase is phase and hand.turn == name)

    def _get_seat_key(self, name: str) -> str:
        return "".join(key for key, other in self._prompt.seat_keys.items() if other == name)

    def _select_seat(self, name: str) -> str:
        prompt = self._prompt
        return RIGHT * ((prompt.targets.index(name) - prompt.targets.index(prompt.target)) % len(prompt.targets))

    def generate_setup_keys(self, event: e.Event, next_table: Table) -> Iterator[str]:
        """Yield the keys for what happens between hands; none for an event that is not routine."""
        match event:
            case e.Roll() if len(next_table.dice_leaders) == 1:
                yield self._select_seat(next_table.dice_leaders[0]) + ENTER
            case e.Bid():
                yield self._select_seat(event.name)
                yield (
                    "" if self._prompt.amount and self._prompt.amount.value == event.points else str(event.points)
                ) + "B"
            case e.Exchange():
                bid = next_table.reign and next_table.reign.bid
                yield "T" if event.points < 0 else "A" if event.points == bid else f"{event.points}{ENTER}"
            case e.TakeBank() | e.Retire() | e.Shuffle() if self._session.table.step != "ante":
                yield "X"
            case e.Dora():
                yield event.piece

    def generate_hand_keys(self, truth: Record) -> Iterator[str]:
        hand = truth.play_hand()
        yield ENTER  # antes and deal
        yield from (
            self._generate_card_keys(hand) if Game(truth.game) is Game.KYUTENHAN else self._generate_tile_keys(hand)
        )
        yield ENTER  # paid

    def _generate_card_keys(self, hand: Hand) -> Iterator[str]:
        yield from map(_format_keys, hand.dealer.pieces)
        for player in (player for player in hand.players if player.called_at):
            yield self._get_seat_key(player.name)
            yield str(player.bet)[-1]
            yield from map(_format_keys, player.pieces)

    def _generate_tile_keys(self, hand: Hand) -> Iterator[str]:
        for player in hand.players_in_turn_order:
            if not player.bet:
                yield "F" + _format_keys(player.pieces[0])
                continue
            label = format_amount(player.bet)
            yield next((bet.key for bet in self._prompt.presets if bet.label == label), f"{player.bet}{ENTER}")
            yield from (_format_keys(tile) for tile in player.pieces if self._has_turn(player.name, Phase.PLAYERS))
            yield ENTER * self._has_turn(player.name, Phase.PLAYERS)
        dealer = hand.dealer
        for tile_count, tile in enumerate(dealer.pieces, 1):
            yield _format_keys(tile) * (tile_count == 1 or self._has_turn(dealer.name, Phase.DEALER))
            early_calls = (p.name for p in hand.players if p.called_at == tile_count < len(dealer.pieces))
            yield from map(self._get_seat_key, early_calls)
        yield ENTER * self._has_turn(dealer.name, Phase.DEALER)


def _format_keys(piece: Piece) -> str:
    return piece.name if piece.suit == "z" or piece in RED_FIVES else piece.rank.replace("10", "T")


def measure_key_count(game: Game, people_count: int, hand_count: int, seed: int = 1) -> float:
    """Return the mean keys per hand, with dice, bids, dora, exchanges and shuffles. Every payment is verified."""
    app, settings_store, session = get_application(), SettingsStore(), Session(Night())
    settings_store.update_settings(showdown_only=True)
    window, typist = MainWindow(settings_store), _Typist(session)
    window.attach_session(session)

    def type_keys(start_table: Table, texts: Iterable[str]) -> int:
        assert window.page
        session.enter_or_raise(e.Restore(table=start_table, hands=()))
        count = 0
        for key in (key for text in texts for key in text):
            app.sendEvent(
                window.page,
                QKeyEvent(QEvent.Type.KeyPress, _NAMED_KEYS.get(key, 0), Qt.KeyboardModifier.NoModifier, key),
            )
            count += 1
            if session.error:
                raise session.error
        return count

    key_count, start_table = 0, Table()
    try:
        for simulated in play_night(game, seed, hand_count, people_count, is_routine=True):
            if simulated.truth:
                key_count += type_keys(start_table, typist.generate_hand_keys(simulated.truth))
                if (session.table.balances, session.table.hand) != (simulated.table.balances, None):
                    raise AssertionError(f"hand {simulated.table.hands_played} was not paid as simulated")
            elif simulated.table.hand or simulated.table.antes:
                continue
            else:
                key_count += type_keys(start_table, typist.generate_setup_keys(simulated.event, simulated.table))
            start_table = simulated.table
    finally:
        window.close()
    return key_count / hand_count

"""What one seat may do from a phone, and the controls that offer it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial

from assistant.errors import IllegalError
from assistant.night import events as e
from assistant.night.bank import get_bid_step
from assistant.night.seating import get_default_buy_in
from assistant.night.table import Step
from assistant.presentation.controls import Controls
from assistant.presentation.entry_formatting import format_event
from assistant.presentation.i18n import tr
from assistant.presentation.prompt import Action, AmountInput, Draft, Mode
from assistant.presentation.session import Session
from assistant.presentation.table_prompts import create_table_prompt
from assistant.rules.game import Game
from assistant.rules.hand import UNKNOWN_BET, Hand
from assistant.rules.moves import Bet, Challenge, Fold, Stand

POINTS_PLACEHOLDER = "{points}"
_PER_DEVICE_ATTRIBUTES = {"draft", "postponed_question", "error", "_format_notice", "_source", "listeners"}
_PLAY_EVENTS = e.HandEvent | e.BankEvent | e.Dora | e.Shuffle | e.Seen


@dataclass(frozen=True, slots=True)
class AmountAction:
    """A button with a number field. The phone replaces `POINTS_PLACEHOLDER` in `label` with the field's value."""

    label: str
    field: AmountInput
    create_event: Callable[[int], e.Event]


@dataclass(frozen=True, slots=True)
class PhoneControls:
    """An empty `headline` stands for the table's. `tools` are the rarely used actions."""

    headline: str = ""
    detail: str = ""
    amount: AmountAction | None = None
    actions: tuple[Action, ...] = ()
    keypad: tuple[Action, ...] = ()
    tools: tuple[Action, ...] = ()


class PhoneSession(Session):
    """The night of `parent`, with the partial input, notice and permissions of the person `name`.

    The window's prompts work on it unchanged, and input on one device never disturbs another's.
    """

    def __init__(self, parent: Session, name: str) -> None:
        vars(self).update(vars(parent), listeners=[], draft=Draft(), postponed_question=None)
        self.name, self._parent, self._synchronized_table = name, parent, parent.table
        self.set_error(None)

    def synchronize(self) -> None:
        """Copy the parent's shared state. Partial input is discarded if another device has changed the table."""
        vars(self).update(
            {key: value for key, value in vars(self._parent).items() if key not in _PER_DEVICE_ATTRIBUTES}
        )
        self.is_showdown_only = False  # phones enter the bets as they are made
        if self.table is not self._synchronized_table:
            self.draft, self._synchronized_table = Draft(), self.table
            self.set_error(None)

    def run_action(self, callback: Callable[[], object]) -> None:
        """Call `callback`, and then notify the parent's listeners if it changed the table."""
        with self._parent.batch_camera_updates(), self.acting_as(self.name):
            callback()
            self._synchronized_table = self.table
        if callback == self.undo:
            self._parent.show_notice(self._format_notice)

    def _take_referee_notices(self) -> None:
        """Leave the notices to the parent, because a revised payment concerns the whole table."""

    # Permissions

    @property
    def is_dealer(self) -> bool:
        """During an auction, the previous dealer still answers for the last hand."""
        table = self.table
        return self.name in self._seated_names and self.name == (
            table.dealer or (table.last_hand and table.last_hand.dealer)
        )

    def is_permitted(self, event: e.Event) -> bool:
        match event:
            case e.Ante() | e.Restake() | Bet() | Fold() | e.Bid() | e.TakeBank():
                return event.name == self.name
            case e.BuyIn():
                return event.name == self.name and self.table.is_broke(self.name)
            case e.Roll():
                return self.name in event.rolls
            case Stand():
                return event.name == self.name or self.is_dealer
        return self.is_dealer and _is_play_event(event)

    def enter(self, *events: e.Event) -> bool:
        if all(map(self.is_permitted, events)):
            return super().enter(*events)
        self.set_error(IllegalError("this phone acts only for {name}", name=self.name))
        return False

    def create_action(self, label: str, key: str, *events: e.Event, is_primary: bool = False) -> Action:
        """Return no label if this seat may not enter `events`, or for a challenge, which has a button per player."""
        is_offered = all(self.is_permitted(event) and not isinstance(event, Challenge) for event in events)
        return super().create_action(label if is_offered else "", key, *events, is_primary=is_primary)

    # Controls

    def create_controls(self) -> PhoneControls:
        if self.table.is_ended or self.name not in self._seated_names:
            return PhoneControls()
        controls = self.create_own_controls()
        if self.is_dealer:
            if self.referee.question not in (None, self.postponed_question) or not (
                controls.amount or controls.actions
            ):
                controls = self._create_dealer_controls()
            controls = replace(controls, tools=self._create_dealer_tools())
        return controls

    def create_own_controls(self) -> PhoneControls:
        """Return the controls for this seat's own amounts."""
        table = self.table
        if table.hand:
            return self._create_bet_controls(table.hand)
        match table.step:
            case Step.ANTE if self.name != table.dealer:
                return self._create_ante_controls()
            case Step.ROLL if self.name in table.dice_leaders:
                self.draft = Draft(target=self.name)
                return PhoneControls(actions=self._select_actions(create_table_prompt(self).actions))
            case Step.AUCTION:
                return self._create_auction_controls()
            case Step.EXCHANGE if self.name == table.dealer:
                exchanges = (
                    self.create_action(
                        tr("Add {points}", points=points) if points > 0 else tr("Take out {points}", points=-points),
                        "",
                        e.Exchange(points=points),
                    )
                    for points in table.exchange_offers
                )
                retire_action = self.create_action(tr("Retire"), "", e.Retire())
                return PhoneControls(detail=create_table_prompt(self).detail, actions=(*exchanges, retire_action))
        return PhoneControls()

    def _create_ante_controls(self) -> PhoneControls:
        table, name = self.table, self.name
        if name in table.antes and not self.draft.target:
            return PhoneControls(tools=(Action(tr("Change my ante"), "", partial(self.set_draft, Draft(target=name))),))
        points = table.antes.get(name) or table.get_default_ante(name)
        amount = AmountAction(
            tr("Ante {points}", points=POINTS_PLACEHOLDER),
            AmountInput(points, table.ante, table.get_max_ante(name), table.ante),
            lambda points: e.Ante(name=name, points=points),
        )
        sit_out_action = self.create_action(tr("Sit out"), "", e.Ante(name=name, points=0))
        if table.is_broke(name):
            rebuy = e.BuyIn(name=name, points=get_default_buy_in(table))
            actions = (sit_out_action, self.create_action(format_event(rebuy), "", rebuy))
            headline = tr("{name} is out of points. Buy in again?", name=name)
            return PhoneControls(headline, amount=amount if points else None, actions=actions)
        return PhoneControls(tr("Antes, please. {name} deals", name=table.dealer), "", amount, (sit_out_action,))

    def _create_bet_controls(self, hand: Hand) -> PhoneControls:
        name = self.name
        player = next((player for player in hand.players if player.name == name), None)
        # A camera does not see a stand, so with one, the next bet is offered before the previous turn has ended.
        is_turn = hand.turn == name
        can_bet = ("bet", name) in hand.legal_moves and (
            self.is_camera_active or (is_turn and ("hit", name) not in hand.legal_moves)
        )
        if not player or not (can_bet or player.bet == UNKNOWN_BET):
            can_stand = player and is_turn and not self.is_camera_active and ("stand", name) in hand.legal_moves
            stand_action = self.create_action(tr("Stand"), "", Stand(name=name), is_primary=True)
            return PhoneControls(actions=(stand_action,) if can_stand else ())
        minimum, maximum = hand.get_bet_range(name)
        can_fold = self.table.game is Game.TOPPAN and len(player.pieces) == 1
        points = self.referee.proposed_bets.get(name) or self.table.get_default_bet(name)
        return PhoneControls(
            tr("{name} bets or folds", name=name) if can_fold else tr("{name} bets", name=name),
            tr("From {minimum} to {maximum}.", minimum=minimum, maximum=maximum),
            AmountAction(
                tr("Bet {points}", points=POINTS_PLACEHOLDER),
                AmountInput(points, minimum, maximum, max(minimum, hand.table_ante)),
                lambda points: Bet(name=name, points=points),
            ),
            (self.create_action(tr("Fold"), "", Fold(name=name)),) * can_fold,
        )

    def _create_auction_controls(self) -> PhoneControls:
        table, name, step = self.table, self.name, get_bid_step(self.table.ante)
        minimum = table.auction.get_min_bid(len(table.seated_people), table.ante)
        maximum = minimum + (table.get_points(name) + table.bankroll_uncertainty - minimum) // step * step
        amount = AmountAction(
            tr("Bid {points}", points=POINTS_PLACEHOLDER),
            AmountInput(minimum, minimum, maximum, step, minimum - step),
            lambda points: e.Bid(name=name, points=points),
        )
        bank = e.TakeBank(name=name, points=table.auction.bid or minimum)
        bank_action = self.create_action(tr("{name} banks {points}", name=name, points=bank.points), "", bank)
        return PhoneControls(
            amount=amount if name != table.auction.bidder and minimum <= maximum else None,
            actions=(bank_action,) * (self.is_permitted(bank) and self.night.is_legal(bank)),
        )

    def _create_dealer_controls(self) -> PhoneControls:
        """Return the window's controls, with a button for each seat that a click would choose."""
        controls, hand = Controls(self), self.table.hand
        prompt, seat_actions = controls.prompt, list[Action]()
        is_playing = self.draft.mode in (Mode.PLAY, Mode.SHOW_LATER) and prompt.tone == "plain"
        if is_playing and hand and (self.is_camera_active or prompt.on_target_click):
            for name in (move.name for move in hand.legal_moves if move.kind == "challenge"):
                label = tr("Call {name}", name=name) if self.table.reign else tr("Challenge {name}", name=name)
                seat_actions.append(Action(label, "", partial(self.enter, Challenge(name=name))))
        elif not (is_playing or prompt.on_target_click or prompt.amount):
            other_names = (name for name in prompt.targets if name != prompt.target)
            seat_actions += (Action(name, "", partial(controls.click_seat, name)) for name in other_names)
        actions = (*(() if self.draft.first_key else seat_actions), *self._select_actions(controls.actions))
        has_keypad = prompt.piece_handler and not (self.is_camera_active and is_playing)
        return PhoneControls(prompt.headline, actions=actions, keypad=controls.keypad_actions if has_keypad else ())

    def _select_actions(self, actions: Iterable[Action]) -> tuple[Action, ...]:
        """Drop the actions that this seat may not take, and those that need the laptop's screen."""
        laptop_callbacks = (self.open_dialog, self.toggle_reasons, self.begin_correction)
        return tuple(
            action
            for action in actions
            if action.label and getattr(action.callback, "func", action.callback) not in laptop_callbacks
        )

    def _create_dealer_tools(self) -> tuple[Action, ...]:
        """The dealer undoes play. Seating, rules and the ledger belong to the host."""
        can_undo = self.can_undo and all(map(_is_play_event, self.recent_entries[0].events))
        return (
            Action(tr("Undo"), "", self.undo, is_enabled=can_undo),
            *(
                Action(label, "", partial(self.enter, event), is_enabled=self.night.is_legal(event))
                for label, event in ((tr("Shuffle"), e.Shuffle()), (tr("Misdeal"), e.Misdeal()))
            ),
        )


def _is_play_event(event: e.Event) -> bool:
    return isinstance(event, _PLAY_EVENTS) and not isinstance(event, e.Overrule)

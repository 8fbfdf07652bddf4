"""The current prompt and its buttons, and the dispatch of keys and clicks."""

from dataclasses import replace
from functools import cached_property, partial

from assistant.errors import InputError
from assistant.presentation.correction_prompts import create_dora_correction_prompt, find_move_index
from assistant.presentation.hand_prompts import create_hand_prompt
from assistant.presentation.i18n import format_piece, tr
from assistant.presentation.prompt import (
    BACKSPACE,
    DELETE,
    DOWN,
    ENTER,
    ESCAPE,
    LEFT,
    RIGHT,
    TAB,
    UP,
    Action,
    AmountInput,
    Draft,
    Mode,
    PieceHandler,
    Prompt,
)
from assistant.presentation.question_prompts import create_question_prompt
from assistant.presentation.session import Session
from assistant.presentation.table_prompts import create_counter_prompt, create_table_prompt
from assistant.referee.questions import Answer
from assistant.rules.cards import RANKS, SUITS
from assistant.rules.game import MAX_POINTS, Game
from assistant.rules.moves import Hit, Show
from assistant.rules.tiles import ANY_SUIT, TILES_BY_NAME

DIGITS = "1234567890"
_RANK_KEYS = {rank: rank for rank in RANKS} | {"1": "A", "0": "10", "T": "10"}


def get_piece_completions(game: Game, first_key: str) -> dict[str, str]:
    """Return the piece names that start with `first_key`, keyed by their second key."""
    if game is Game.KYUTENHAN:
        return {suit: first_key + suit for suit in SUITS}
    return {suit.upper(): first_key + suit for suit in "mpsz" if first_key + suit in TILES_BY_NAME}


class Controls:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.game = session.table.game
        self.prompt = _create_prompt(session)

    @cached_property
    def actions(self) -> tuple[Action, ...]:
        """The prompt's buttons. Only Back is offered during a partly typed piece, so that Enter cannot discard it."""
        if self._first_key:
            return (Action(tr("Back"), ESCAPE, self.session.update_draft),)
        if hit := self.session.duplicate_hit:
            label = tr("Add another {piece}", piece=format_piece(hit.piece))
            return (Action(label, "+", partial(self.session.add_duplicate, hit)), *self.prompt.actions)
        return self.prompt.actions

    @cached_property
    def keypad_actions(self) -> tuple[Action, ...]:
        if self._first_key:
            pieces = get_piece_completions(self.game, self._first_key)
            return tuple(self._create_piece_action(piece, key) for key, piece in pieces.items())
        if self.prompt.piece_handler:
            return self._create_first_key_actions()
        if not self.prompt.amount:
            return ()
        if self.prompt.presets and not self.session.draft.digits:
            return self.prompt.presets
        keys = [("−", DOWN), ("+", UP), *((digit, digit) for digit in (*DIGITS, "00")), ("⌫", BACKSPACE)]
        return tuple(Action(label, "", partial(self.press_key, key)) for label, key in keys)

    def press_key(self, key: str) -> None:
        """`key` is an upper-case character or a named key."""
        if key == DELETE and self.prompt.move_index is not None and self.prompt.move_index >= 0:
            key = "X"  # removes the move being corrected; a MacBook has no forward Delete
        if self._complete_piece(key) or self._commit_pending_digit(key):
            return
        actions = (*self.actions, *self.prompt.presets)
        action = next((action for action in actions if key == action.key or (key == ENTER and action.is_primary)), None)
        if key in self.prompt.seat_keys and not self._first_key:
            self.click_seat(self.prompt.seat_keys[key])
        elif key == "C" and self._first_key and any(action.key == key for action in self.prompt.actions):
            person = self.session.table.get_person_at_seat(int(self._first_key)) if self._first_key.isdigit() else None
            self.click_seat(person.name if person else "")  # the digit was a seat's number, and no tile's
        elif action:
            if action.is_enabled:
                action.callback()
        elif self.session.get_spectator_actions and key not in (ESCAPE, "W"):
            pass
        elif key in (LEFT, RIGHT):
            self._move_target(1 if key == RIGHT else -1)
        elif key == ESCAPE:
            self.session.is_showing_reasons = False
            self.session.postpone_question(None)
        elif self._piece_handler and self._type_piece(key):
            pass
        elif self.prompt.takes_seat_number and key in tuple(DIGITS):
            self._type_seat_number(key)
        elif key == "W":
            self.session.toggle_reasons()
        elif self.session.draft.digits and key in get_piece_completions(self.game, "1"):
            # Otherwise the piece's digits would remain as the amount.
            self.session.update_draft()
            self.session.show_error(InputError("Enter an amount here, not a piece"))
        elif key == "D" and not self._first_key:
            self.click_indicator()
        elif key == "E" and self.session.table.hand:
            self.session.begin_correction()
        elif key == TAB and self.session.table.hand:
            self.session.begin_missed_piece()
        elif self.prompt.amount:
            self._type_amount(key, self.prompt.amount)

    def enter_piece(self, piece: str) -> None:
        entry = self._piece_handler(piece) if self._piece_handler else None
        if isinstance(entry, Answer):
            self.session.answer_question(entry)
        elif entry:
            self.session.enter(entry)

    def click_seat(self, name: str) -> None:
        if name in self.prompt.targets and self.prompt.on_target_click:
            self.prompt.on_target_click(name)
        elif name in self.prompt.targets:
            self.session.set_draft(Draft(self.session.draft.mode, name))

    def click_piece(self, name: str, index: int) -> None:
        """Select the seat if it is a target. Otherwise begin showing a hidden piece, or correcting a face-up one."""
        hand = self.session.table.hand
        if not hand or name in self.prompt.targets or self.session.get_spectator_actions:
            self.click_seat(name)
        elif (move := find_move_index(hand, name, index)) is not None:
            self.session.set_draft(Draft(Mode.CORRECT, move_index=move))
        elif self.game is Game.TOPPAN:
            self.session.set_draft(Draft(Mode.SHOW, name))

    def click_indicator(self) -> None:
        if self.session.table.indicator and not self.session.get_spectator_actions:
            self.session.set_draft(Draft(Mode.CORRECT_DORA))

    @property
    def _first_key(self) -> str:
        return self.session.draft.first_key

    @property
    def _piece_handler(self) -> PieceHandler | None:
        return self.session.draft.piece_handler or self.prompt.piece_handler

    def _get_suitless_piece(self, first_key: str) -> str | None:
        """Return the piece that `first_key` enters alone, or None if it needs a second key."""
        session = self.session
        if session.is_camera_active or session.referee.question:
            return None
        if self.game is Game.KYUTENHAN:
            return first_key
        is_allowed = session.is_showdown_only and session.table.hand and session.draft.mode is not Mode.CORRECT_DORA
        piece = first_key + ANY_SUIT
        return piece if is_allowed and first_key != "0" and self._is_piece_legal(piece) else None

    def _begin_piece(self, first_key: str) -> None:
        handler, piece = self._piece_handler, self._get_suitless_piece(first_key)
        if not piece:
            self.session.update_draft(first_key=first_key, piece_handler=handler)
            return
        self.enter_piece(piece)
        if not self.session.error:  # nothing on screen depends on these, so the listeners need no second call
            self.session.draft = replace(self.session.draft, last_rank=first_key, rank_handler=handler)

    def _complete_piece(self, key: str) -> bool:
        """Return True if `key` is the suit of a partly typed piece, or of the one that the previous key entered."""
        draft = self.session.draft
        first_key = draft.first_key or draft.last_rank
        piece = first_key and get_piece_completions(self.game, first_key).get(key)
        if piece and draft.first_key:
            self.enter_piece(piece)
        elif piece and draft.rank_handler and not isinstance(event := draft.rank_handler(piece), Answer):
            self.session.replace_last_entry(event)
        return bool(piece)

    def _commit_pending_digit(self, key: str) -> bool:
        """Where one key is a whole card or bet, a 1 waits for the 0 of a 10. Any other key enters it, and then acts."""
        session, amount = self.session, self.prompt.amount
        if key in ("0", ESCAPE, BACKSPACE, UP, DOWN):
            return False
        if self._first_key == "A" and self._get_suitless_piece("A"):
            self.enter_piece("A")
            if key == ENTER and session.table.hand and session.table.hand.result:
                return True  # the payments must be seen before Enter confirms them
        elif amount and amount.is_one_key and session.draft.digits and key != ENTER:
            self.press_key(ENTER)
        else:
            return False
        if not session.error:
            Controls(session).press_key(key)
        return True

    def _type_seat_number(self, digit: str) -> None:
        table, digits = self.session.table, self.session.draft.seat_digits + digit
        person = table.get_person_at_seat(int(digits))
        if not person:
            digits = str(int(digit) or 10)
            person = table.get_person_at_seat(int(digits))
        self.session.set_draft(Draft(target=person.name if person else None, seat_digits=digits))

    def _is_piece_legal(self, piece: str) -> bool:
        entry = self._piece_handler(piece) if self._piece_handler else None
        if self.session.is_camera_active and isinstance(entry, Hit | Show):
            return True  # it may repeat a piece that the camera has entered, or follow a move that it has not seen
        return entry is not None and (isinstance(entry, Answer) or self.session.night.is_legal(entry))

    def _create_piece_action(self, piece: str, key: str) -> Action:
        callback = partial(self.enter_piece, piece)
        return Action(format_piece(piece), key, callback, piece=piece, is_enabled=self._is_piece_legal(piece))

    def _create_first_key_actions(self) -> tuple[Action, ...]:
        def create_action(first_key: str, label: str, key: str = "") -> Action:
            is_enabled = any(map(self._is_piece_legal, get_piece_completions(self.game, first_key).values()))
            return Action(label, key, partial(self._begin_piece, first_key), is_enabled=is_enabled)

        if self.game is Game.KYUTENHAN:
            return tuple(create_action(rank, rank, "T" if rank == "10" else "") for rank in RANKS)
        honors = (self._create_piece_action(name, name.upper()) for name in TILES_BY_NAME if name.endswith("z"))
        return (*(create_action(digit, digit) for digit in DIGITS[:-1]), create_action("0", tr("red 5"), "0"), *honors)

    def _type_piece(self, key: str) -> bool:
        first_keys = _RANK_KEYS if self.game is Game.KYUTENHAN else {digit: digit for digit in DIGITS}
        if key not in first_keys and key != BACKSPACE:
            return False
        if key == BACKSPACE or (key == "1" and self.game is Game.KYUTENHAN):
            self.session.update_draft(first_key=first_keys.get(key, ""), piece_handler=self._piece_handler)
        else:
            self._begin_piece(first_keys[key])
        return True

    def _type_amount(self, key: str, amount: AmountInput) -> None:
        digits = self.session.draft.digits
        if key in (UP, DOWN):
            offset = amount.value - amount.origin
            step_count = offset // amount.step + 1 if key == UP else (offset - 1) // amount.step
            digits = str(
                max(amount.minimum, min(amount.origin + step_count * amount.step, amount.maximum or MAX_POINTS))
            )
        elif key == BACKSPACE:
            digits = digits[:-1]
        elif key.isascii() and key.isdigit():
            digits = str(min(int(digits + key), MAX_POINTS))
        else:
            return
        self.session.update_draft(digits=digits)
        if amount.is_one_key and key.isdigit() and digits != "1":
            Controls(self.session).press_key(ENTER)

    def _move_target(self, step: int) -> None:
        draft, names = self.session.draft, self.prompt.targets
        if self.prompt.target:
            target = names[(names.index(self.prompt.target) + step) % len(names)]
            self.session.set_draft(replace(draft, target=target, digits="", seat_digits="", last_rank=""))


def _create_prompt(session: Session) -> Prompt:
    hand, question = session.table.hand, session.referee.question
    if session.is_counter_mode:
        return create_counter_prompt(session)
    if session.draft.mode is Mode.CORRECT_DORA:
        prompt = create_dora_correction_prompt(session)
    else:
        prompt = create_hand_prompt(session, hand) if hand else create_table_prompt(session)
    if session.get_spectator_actions:
        detail = tr("A simulated table. The camera reads the pieces; only antes and bets are typed.")
        headline = prompt.headline if session.table.people else tr("Starting the demo…")
        prompt = Prompt(headline, detail, session.get_spectator_actions(), turn=prompt.turn)
    # A question is deferred during partial input, so that no key changes its meaning.
    has_partial_input = session.draft.digits or session.draft.mode is not Mode.PLAY
    return (
        create_question_prompt(session, question, prompt)
        if question and question != session.postponed_question and not has_partial_input
        else prompt
    )

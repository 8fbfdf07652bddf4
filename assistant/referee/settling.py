"""During a hand and after it: entering the decoded moves, settling, and revising a settlement."""

import math

from assistant.night.events import Dora, Settle
from assistant.night.night import Source
from assistant.night.table import PlayedHand
from assistant.referee import questions
from assistant.referee.context import CONFIRMATION, Context, Revision
from assistant.referee.decoder import Decoding
from assistant.referee.entries import create_events, get_agreed_moves
from assistant.referee.evidence import ChipCount, HandEvidence, HandStart, Occlusion
from assistant.referee.indicator import check_indicator
from assistant.referee.opening import enter_indicator
from assistant.referee.outcomes import is_move_missing
from assistant.referee.questions import Question, QuestionKind
from assistant.rules.hand import UNKNOWN_BET, Phase
from assistant.rules.moves import Bet, Fold, Move
from assistant.rules.record import create_record

CHIP_SWEEP_SECONDS = 2  # chips may be taken back this long before the last piece leaves


class Settler:
    """`proposed_bets` holds the counted chips of each player whose bet is not known yet."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self.proposed_bets: dict[str, int] = {}
        self.is_payment_held = False
        self._shown_hand: PlayedHand | None = None  # a settlement that was taken back
        self._entered: tuple[object, object] = (None, None)  # the decoding and the table that were last reconciled

    def advance_hand(self, hand: HandStart, source: Source, *, is_paused: bool) -> Question | bool:
        """Bring the night in line with the evidence. Return True if the hand ended or reopened, else any question."""
        context, config, table = self._context, self._context.config, self._context.table
        if context.is_manual:
            return questions.complete_question(questions.CONFIRMATION, table, context.recorder.get_crop)
        # A key of the next hand, or a Settle, ends every delay.
        is_forced = context.is_concluded or any(not isinstance(key.event, Move) for key in context.waiting_keys)
        idle_seconds = math.inf if is_forced else self._compute_idle_seconds(hand)
        decoding = context.decode(hand, is_over=False)
        if is_forced or self._is_over(hand, decoding, idle_seconds):
            decoding = context.decode(hand, is_over=True)
        indicator = self._check_indicator(hand) if table.hand else None
        if isinstance(indicator, Dora):
            if not is_paused:
                enter_indicator(context, indicator)
            return not is_paused
        question = indicator or questions.choose_question(decoding, config.decoder)
        # If the camera saw nothing, a question about one piece would hide that all the others are missing too.
        is_blind = (
            question and not indicator and not any(piece.zones[0] != "dora" for piece in decoding.evidence.pieces)
        )
        if table.hand and (is_blind or (not question and self._needs_confirmation(hand, decoding))):
            question = questions.CONFIRMATION
        if table.hand and decoding.hypotheses:
            counts = self._get_counted_bets(hand, decoding).items()
            self.proposed_bets = {name: points for name, points in counts if table.hand.is_bet_open(name, points)}
        if decoding.hypotheses and not is_paused:
            if table.hand:
                is_due = idle_seconds >= self._get_settle_delay(decoding) and (
                    is_forced or context.recorder.is_available
                )
                if self._enter_moves(decoding, source, is_settling=is_due and not (question or self.is_payment_held)):
                    return True
            elif (source != "camera" or idle_seconds >= config.settle_delay_seconds) and self._revise(
                decoding, source, question
            ):
                return True
        if not question or not (decoding.evidence.is_over or indicator):
            return False
        if question.kind is QuestionKind.BET and not context.sweep and idle_seconds < config.long_delay_seconds:
            return False
        return questions.complete_question(question, context.table, context.recorder.get_crop)

    def _compute_idle_seconds(self, hand: HandStart) -> float:
        recorder, sweep = self._context.recorder, self._context.sweep
        change_time = recorder.change_time if recorder.is_available else -math.inf
        if sweep:  # neither the rest of the sweep nor the next hand's pieces are a reason to wait
            change_time = min(
                change_time, max([sweep.start_time, *(key.time for key in self._context.select_keys(hand))])
            )
        return math.inf if change_time <= self._context.answer_time else recorder.time - change_time

    def _is_over(self, hand: HandStart, decoding: Decoding, idle_seconds: float) -> bool:
        """A hand is over once it is swept or complete and then left alone, or if its pieces were never seen."""
        config, evidence = self._context.config, decoding.evidence
        is_complete = any(not is_move_missing(best.outcome) for best in decoding.hypotheses[:1])
        if (
            self._context.end_time < math.inf
            or is_complete
            or not decoding.hypotheses
            or _is_cleared_in_outage(hand, evidence)
        ):
            return idle_seconds >= config.question_delay_seconds
        # A partial sweep looks like pieces that are picked up, so it takes longer to count as the end.
        pieces = [piece for piece in evidence.pieces if piece.zones[0] in evidence.owners]
        removal_time = max((piece.removed_time or -math.inf for piece in pieces), default=-math.inf)
        is_staked = sum(isinstance(key.event, Bet | Fold) for key in evidence.keys) >= len(hand.seats) - 1
        dealer_pieces = [piece for piece in pieces if piece.zones[0] == "dealer"]
        is_leaving = is_staked and (
            all(piece.first_present_time < removal_time for piece in pieces)
            or (bool(dealer_pieces) and all(piece.removed_time for piece in dealer_pieces))
        )
        zones = {piece.zones[0] for piece in pieces}
        occupied_zones = {piece.zones[0] for piece in pieces if not piece.removed_time}
        is_empty = bool(evidence.keys or pieces) and len(occupied_zones) <= (len(zones) >= 3)  # one may be forgotten
        is_cleared = self._context.sweep or ((is_empty or is_leaving) and self._context.recorder.is_available)
        return bool(is_cleared) and idle_seconds >= config.long_delay_seconds

    def _get_settle_delay(self, decoding: Decoding) -> float:
        hand, config = decoding.hypotheses[0].hand, self._context.config
        is_last_move = hand.phase is Phase.OVER and all(player.bet != UNKNOWN_BET for player in hand.players)
        return config.settle_delay_seconds if is_last_move else config.optional_move_delay_seconds

    def _check_indicator(self, hand: HandStart) -> Dora | Question | None:
        context = self._context
        return check_indicator(
            context.night, context.recorder, context.config, hand.start_time, context.end_time, is_dealt=True
        )

    def _needs_confirmation(self, hand: HandStart, decoding: Decoding) -> bool:
        """Return True if a person must vouch for the hand, because the camera may have missed a part of it."""
        if confirmation := self._context.get_fact(CONFIRMATION, hand):
            return confirmation == "required"
        max_seconds = self._context.config.max_gap_seconds
        return _is_cleared_in_outage(hand, decoding.evidence) or any(
            outage.end_time is None or outage.end_time - outage.start_time > max_seconds
            for outage in _select_outages(hand, decoding.evidence)
        )

    def _get_counted_bets(self, hand: HandStart, decoding: Decoding) -> dict[str, int]:
        """Return the chips that lay before each player when the showdown began. Later, they are paid out or swept."""
        counts, sweep = self._context.recorder.select(ChipCount), self._context.sweep
        shows = [seat.hidden.piece for seat in decoding.hypotheses[0].seats.values() if seat.hidden] if counts else []
        end_time = min((show.interval.start for show in shows if not show.is_turned_down), default=math.inf)
        sweep_time = sweep.start_time - CHIP_SWEEP_SECONDS if sweep else math.inf
        points: dict[int, int] = {}
        for count in counts:
            if count.time <= sweep_time and (count.time <= end_time or not points.get(count.seat)):
                points[count.seat] = count.points
        return {name: points[seat] for name, seat in hand.seats.items() if points.get(seat)}

    def _enter_moves(self, decoding: Decoding, source: Source, *, is_settling: bool) -> bool:
        """Give the open hand the moves of the best hypothesis, and return `is_settling`."""
        context, target = self._context, decoding.hypotheses[0].hand
        if is_settling or not self._is_entered(decoding):
            moves = get_agreed_moves(decoding)
            if is_settling and moves != target.moves and not target.replay_moves(moves).result:
                moves = target.moves
            if events := create_events(context.night, target, moves):
                context.enter_events(*events, source=source)
            self._entered = decoding, context.table
        if is_settling:
            is_vouched = context.get_fact(CONFIRMATION, context.hand) == "given"
            context.enter_events(Settle(), source=source if is_vouched else "camera")
            self._announce_revision()
        return is_settling

    def _is_entered(self, decoding: Decoding) -> bool:
        return self._entered[0] is decoding and self._entered[1] is self._context.table

    def _revise(self, decoding: Decoding, source: Source, question: Question | None) -> bool:
        """Reopen or correct the last hand if the evidence now says otherwise. Return True if it was reopened."""
        context, best, last_hand = self._context, decoding.hypotheses[0], self._context.table.last_hand
        assert last_hand
        is_resumed = is_move_missing(best.outcome) and not decoding.evidence.is_over
        if self._is_entered(decoding) or (question and not is_resumed):
            return False
        agreed = best.hand.replay_moves(get_agreed_moves(decoding))
        if is_resumed or last_hand.record not in (create_record(best.hand), create_record(agreed)):
            if next(context.night.iter_entries()).events == (Settle(),):
                context.recorder.flush()
                context.night.undo()
                self._shown_hand = last_hand
                return True
            if not question:
                correction = context.night.create_correction(last_hand.number, create_record(best.hand))
                context.enter_events(correction, source=source)
                self._shown_hand = last_hand
                self._announce_revision()
        self._entered = decoding, context.table
        return False

    def _announce_revision(self) -> None:
        before, after, self._shown_hand = self._shown_hand, self._context.table.last_hand, None
        if before and after and before.number == after.number and before.settlement.net != after.settlement.net:
            self._context.notices.append(Revision(before, after))


def _select_outages(hand: HandStart, evidence: HandEvidence) -> list[Occlusion]:
    return [outage for outage in evidence.occlusions if outage.zone is None and outage.start_time >= hand.deal_time]


def _is_cleared_in_outage(hand: HandStart, evidence: HandEvidence) -> bool:
    """Return True if a face left the table while the camera was unavailable."""
    removal_times = [piece.end_time for piece in evidence.pieces if not piece.is_back]
    return any(
        abs(time - outage.start_time) < 0.05 for outage in _select_outages(hand, evidence) for time in removal_times
    )

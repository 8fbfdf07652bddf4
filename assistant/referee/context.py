"""The state that the referee's stages share: which hand the evidence concerns, and where that hand begins and ends."""

import math
from typing import NamedTuple

from assistant.errors import InputError
from assistant.night.events import Deal, Event
from assistant.night.night import Night, Source
from assistant.night.table import PlayedHand, Table
from assistant.referee.config import RefereeConfig
from assistant.referee.decoder import Decoding, decode_hand
from assistant.referee.entries import record_edit
from assistant.referee.evidence import (
    ChipCount,
    Fact,
    HandEvidence,
    HandStart,
    Occlusion,
    PieceRecord,
    Record,
    Retraction,
    Subject,
    Topic,
    TypedInput,
    collect_facts,
)
from assistant.referee.privacy import is_expected_by_rules
from assistant.referee.recorder import Recorder
from assistant.referee.segmentation import Sweep, find_sweep, is_deal_seen
from assistant.rules.hand import Hand
from assistant.rules.moves import Hit
from assistant.vision.observation import Zone

CONFIRMATION = Subject(Topic.CONFIRMATION)


class Revision(NamedTuple):
    """A hand whose payments changed after they were shown."""

    before: PlayedHand
    after: PlayedHand


type Notice = Revision | Hit | InputError


def get_zone_owners(seats: dict[str, int], dealer: str) -> dict[Zone, str]:
    """The dealer's pieces lie in the dealer zone or at the dealer's own seat."""
    return {"dealer": dealer, **{seat: name for name, seat in seats.items()}}


class Context:
    def __init__(self, night: Night, config: RefereeConfig) -> None:
        self.night, self.config, self.recorder = night, config, Recorder(night, config)
        self.notices: list[Notice] = []
        self.is_concluded = False  # no more evidence will come for the current hand
        self.is_deal_implied = False  # the next hand is over although its deal is not entered
        self.answer_time = -math.inf  # of the last answer about a hand that is over
        self.ante_time = -math.inf  # of the first ante for the next deal
        self._sweep: tuple[object, Sweep | None] = (None, None)
        self._decodings: dict[bool, tuple[object, Decoding]] = {}
        self._settled: tuple[PlayedHand | None, Hand | None] = (None, None)

    @property
    def table(self) -> Table:
        return self.night.table

    @property
    def last_hand_start(self) -> HandStart | None:
        """The record of the night's open hand, or of its last hand if none is open."""
        number = self.table.hands_played + bool(self.table.hand)
        return next((hand for hand in self.recorder.select(HandStart) if hand.number == number and hand.seats), None)

    @property
    def hand(self) -> HandStart | None:
        """The hand that evidence can still change: the open one, or the last one until the next deal."""
        hand, table = self.last_hand_start, self.table
        if not hand or hand.end_time is not None:
            return None
        is_revisable = table.last_hand and table.last_hand.record and self.get_fact(CONFIRMATION, hand) != "final"
        return hand if table.hand or is_revisable else None

    @property
    def is_manual(self) -> bool:
        """True once a person has corrected a hand that needed confirmation. Only keys change it from then on."""
        return bool(self.table.hand and self.hand and self.get_fact(CONFIRMATION, self.hand) == "manual")

    @property
    def waiting_keys(self) -> list[TypedInput]:
        """Keys that cannot be entered until the open hand is settled, or until the next one is dealt."""
        return self.select_keys(None)

    @property
    def player_seats(self) -> list[int]:
        """The seats that the next deal may reach."""
        table = self.table
        return [table.get_person(name).seat or 0 for name in table.players if table.antes.get(name) != 0]

    @property
    def sweep(self) -> Sweep | None:
        """The sweep of the newest hand that has evidence."""
        key = self.recorder.revision, self.table.antes, bool(self.table.hand)
        if self._sweep[0] != key:
            self._sweep = key, next(map(self._find_sweep, self.recorder.select(HandStart)), None)
        return self._sweep[1]

    @property
    def end_time(self) -> float:
        """When the pieces of the newest hand ended; infinite until the sweep is complete."""
        return self.sweep.end_time if self.sweep else math.inf

    @property
    def next_start_time(self) -> float:
        """When the next hand's pieces began to arrive; infinite while the last hand is still on the table."""
        for hand in self.recorder.select(HandStart):
            if hand.end_time is not None:
                return hand.end_time
            if hand.number > self.table.hands_played and not self.table.hand:  # its deal was undone
                return hand.start_time
            return self.end_time
        return -math.inf

    def _find_sweep(self, hand: HandStart) -> Sweep | None:
        if hand.end_time is not None:
            return None
        pieces = self.recorder.select(PieceRecord)
        sweep = find_sweep(pieces, get_zone_owners(hand.seats, hand.dealer), hand.dealer, hand.start_time)
        is_dealt_over = (
            self.table.antes and not self.table.hand and is_deal_seen(pieces, self.player_seats, self.ante_time)
        )
        # The table was never cleared, but the next hand's backs have come since its antes.
        return (
            Sweep(self.ante_time, self.ante_time)
            if is_dealt_over and self.ante_time > hand.deal_time and not (sweep and sweep.end_time < math.inf)
            else sweep
        )

    def select_keys(self, hand: HandStart | None) -> list[TypedInput]:
        hand_id = hand and hand.id
        return [key for key in self.recorder.select(TypedInput) if key.hand_id == hand_id and not key.is_retracted]

    def get_fact(self, subject: Subject, hand: HandStart | None) -> str | None:
        facts = (fact for fact in self.recorder.select(Fact) if not hand or fact.hand_id == hand.id)
        return collect_facts(facts).get(subject)

    def put_fact(self, subject: Subject, value: str | None, hand: HandStart) -> None:
        self.recorder.put(Fact(self.recorder.create_id(), subject, value, hand.id))

    def enter_events(self, *events: Event, source: Source) -> None:
        """Evidence is written no later than the entries that it causes."""
        had_antes = bool(self.table.antes)
        self.recorder.flush()
        self.night.enter(*events, source=source)
        if self.table.antes and not had_antes:
            self.ante_time = self.recorder.time

    def get_seats(self, hand: Hand) -> dict[str, int]:
        return {holding.name: self.table.get_person(holding.name).seat or 0 for holding in hand.holdings}

    def start_hand(self, dealt: Hand, start_time: float) -> None:
        """Begin the evidence of the night's open hand. Moves that it already has count as typed."""
        recorder = self.recorder
        if start_time == math.inf:
            start_time = max(self.ante_time, recorder.available_time)
        number, seats = self.table.hands_played + 1, self.get_seats(dealt)
        hand = HandStart(recorder.create_id(), number, max(start_time, -1e9), recorder.time, seats, dealt.dealer.name)
        recorder.write_checkpoint(hand, lambda record: self._is_retained(record, start_time))
        self.is_concluded, self.is_deal_implied = self.is_deal_implied, False
        record_edit(recorder, hand.id, dealt.initial_hand or dealt, dealt)
        for entry in self.night.iter_entries():
            if any(isinstance(event, Deal) for event in entry.events):
                break
            if entry.source == "camera":  # its evidence is gone, as in a night of format 1
                self.put_fact(CONFIRMATION, "required", hand)
                break

    def skip_pieces(self, end_time: float) -> None:
        """Forget the pieces that arrived before `end_time`: they belong to no hand in the night."""
        self.is_deal_implied = False
        marker = HandStart(self.recorder.create_id(), self.table.hands_played, end_time, end_time, {}, "", end_time)
        self.recorder.write_checkpoint(marker, lambda record: self._is_retained(record, end_time))

    def _is_retained(self, record: Record, start_time: float) -> bool:
        match record:
            case PieceRecord():
                return record.end_time > start_time
            case Occlusion():
                return record.end_time is None or record.end_time > start_time
            case ChipCount():
                return record.time > start_time
            case TypedInput():
                return record.hand_id is None and not record.is_retracted
            case Fact():
                return record.subject.topic is Topic.INDICATOR and record.value == self.table.indicator
        return False

    def get_played_hand(self) -> Hand:
        """Return `hand` as the night holds it."""
        last_hand = self.table.last_hand
        if not self.table.hand and last_hand and last_hand.record and self._settled[0] is not last_hand:
            self._settled = last_hand, last_hand.record.play_hand()
        played = self.table.hand or self._settled[1]
        assert played
        return played

    def decode(self, hand: HandStart, *, is_over: bool) -> Decoding:
        """Decode `hand` if its evidence has changed, after revealing each masked face that the rules expect."""
        recorder, played, end_time = self.recorder, self.get_played_hand(), self.end_time
        dealt = played.initial_hand or played
        # Whether a piece was withdrawn depends on how long the rest of its seat outlasts it.
        removal_time = max((piece.removed_time or 0 for piece in recorder.select(PieceRecord)), default=0)
        is_withdrawal_known = recorder.time - removal_time > self.config.decoder.withdrawal_seconds + 0.2
        key, decoding = self._decodings.get(is_over, (None, None))
        while not decoding or key != (recorder.revision, is_withdrawal_known, end_time, dealt):
            key = recorder.revision, is_withdrawal_known, end_time, dealt
            decoding = decode_hand(dealt, self._select_evidence(hand, end_time, is_over), self.config.decoder)
            for record, face in recorder.generate_masked() if decoding.hypotheses else ():
                if is_expected_by_rules(record, face, decoding, self.config.decoder):
                    recorder.reveal(record)
        self._decodings[is_over] = key, decoding
        return decoding

    def _select_evidence(self, hand: HandStart, end_time: float, is_over: bool) -> HandEvidence:
        select = self.recorder.select
        return HandEvidence(
            get_zone_owners(hand.seats, hand.dealer),
            hand.start_time,
            [piece for piece in select(PieceRecord) if piece.first_present_time < end_time],
            [occlusion for occlusion in select(Occlusion) if occlusion.start_time < end_time],
            self.select_keys(hand),
            [retraction for retraction in select(Retraction) if not retraction.is_retracted],
            collect_facts(fact for fact in select(Fact) if fact.hand_id == hand.id),
            is_over,
        )

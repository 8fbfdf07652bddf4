"""Toppan's dora indicator, as the camera sees it in the dora zone."""

import math

from assistant.night.events import Dora
from assistant.night.night import Night
from assistant.night.table import Step
from assistant.referee.config import RefereeConfig
from assistant.referee.evidence import Fact, PieceRecord, Subject, Topic, collect_facts
from assistant.referee.questions import Answer, AnswerKind, Question, QuestionKind
from assistant.referee.recorder import Recorder
from assistant.rules.record import ToppanRecord
from assistant.vision.observation import UNREAD


def _find_tile(recorder: Recorder, end_time: float = math.inf) -> PieceRecord | None:
    """Return the newest tile that reached the dora zone before `end_time`. It may have been cleared away since."""
    tiles = (
        piece
        for piece in recorder.select(PieceRecord)
        if piece.zones[0] == "dora" and not piece.is_back and piece.first_present_time < end_time
    )
    return max(tiles, key=lambda tile: (tile.removed_time is None, tile.first_present_time), default=None)


def record_indicator(recorder: Recorder, face: str, *, is_typed: bool) -> None:
    """Record that the tile in the dora zone, as it now reads, stands for the indicator `face`."""
    if tile := _find_tile(recorder):
        subject = Subject(Topic.INDICATOR, tile.face if is_typed else "", 0 if is_typed else tile.id)
        recorder.put(Fact(recorder.create_id(), subject, face, None))


def check_indicator(
    night: Night,
    recorder: Recorder,
    config: RefereeConfig,
    start_time: float,
    end_time: float = math.inf,
    *,
    is_dealt: bool,
) -> Dora | Question | None:
    """Return the event or the question that the dora zone calls for.

    The current or next hand's pieces arrive from `start_time` to `end_time`. `is_dealt`: that hand's deal was seen.
    """
    table, tile = night.table, _find_tile(recorder, end_time) if night.table.reign else None
    if not table.reign or (not table.indicator and table.step is not Step.DORA):
        return None
    if not tile or tile.end_time < (start_time if is_dealt else recorder.time):
        return Question(QuestionKind.INDICATOR) if is_dealt and not table.indicator else None
    facts = collect_facts(fact for fact in recorder.select(Fact) if fact.subject.topic is Topic.INDICATOR)
    was_entered = Subject(Topic.INDICATOR, "", tile.id) in facts
    if table.indicator:
        if (
            table.indicator in (tile.face, facts.get(Subject(Topic.INDICATOR, tile.face)))
            or tile.alternatives
            or not is_dealt
        ):
            return None
        event = Dora(piece=tile.face, instead=True)
        is_trusted = facts.get(Subject(Topic.INDICATOR, "", tile.id)) == table.indicator  # the same tile was reread
    else:
        last = table.last_hand.record if table.last_hand else None
        is_old = (
            isinstance(last, ToppanRecord)
            and last.dora_indicator == tile.face
            and tile.last_absent_time < start_time - config.decoder.transit_seconds
        )
        if (was_entered or is_old) and not is_dealt:
            return None  # the previous indicator has not been cleared away yet
        event, is_trusted = Dora(piece=tile.face), not (tile.alternatives or was_entered or is_old)
    if is_trusted and night.is_legal(event):
        return event
    if recorder.time - tile.first_present_time < config.question_delay_seconds:
        return None
    faces = dict.fromkeys([tile.face, *(face for face, _ in tile.alternatives), table.indicator or UNREAD])
    answers = tuple(Answer(AnswerKind.PIECE, face) for face in faces if face != UNREAD)
    return Question(
        QuestionKind.INDICATOR, piece=table.indicator or "", answers=answers, crop=recorder.get_crop(tile.id)
    )

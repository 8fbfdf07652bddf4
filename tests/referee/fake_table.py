"""A table of synthetic pieces, observed by a real referee ten times a second."""

from dataclasses import replace
from itertools import count

import numpy as np

from assistant.night import events as e
from assistant.night.night import Night
from assistant.referee.questions import AnswerKind, QuestionKind
from assistant.referee.referee import Referee
from assistant.rules.game import Game
from assistant.rules.moves import Bet
from assistant.vision.observation import Observation, TrackedPiece

NAMES = ("Oya", "Aki", "Ben", "Chie", "Dan")
CROP = np.zeros((8, 8, 3), np.uint8)


class FakeTable:
    """The dealer has seat 1. Each seat's pieces form a row, with the hidden one at index 0."""

    def __init__(self, game, people_count=4, *events):
        self.night, self.game, self.players = Night(), game, NAMES[1:people_count]
        self.referee = Referee(self.night)
        self.time, self.pieces, self.occlusion_times, self.chips = 0.0, {}, {}, {}
        self.zones = {name: seat for seat, name in enumerate(NAMES, 1)} | {"Oya": "dealer", "dora": "dora"}
        self.asked, self._ids = [], count(1)
        self.enter(e.Start(game=game), *(e.Join(name=name) for name in NAMES[:people_count]), *events)
        if game is Game.TOPPAN:
            self.enter(e.Roll(rolls={"Oya": 6}), e.TakeBank(name="Oya", points=10_000))

    @property
    def hand(self):
        return self.night.table.hand

    @property
    def question(self):
        return self.referee.question

    @property
    def settled(self):
        return list(self.night.get_hands())

    @property
    def net(self):
        (hand,) = self.settled
        return hand.settlement.net

    def format_holding(self, name):
        return " ".join(piece.name for piece in self.hand.get_holding(name).pieces)

    def enter(self, *events):
        self.referee.enter(*events)

    def choose_answer(self, kind, label=""):
        self.referee.answer(next(a for a in self.question.answers if (a.kind, a.label) == (kind, label)))

    def answer_challenges(self, *challenged_names):
        """Answer each question about a challenge. There must be one, and no payment before it."""
        assert (self.question.kind, self.settled) == (QuestionKind.CHALLENGED, [])
        while self.question and self.question.kind is QuestionKind.CHALLENGED:
            self.choose_answer(AnswerKind.YES if self.question.name in challenged_names else AnswerKind.NO)

    def enter_bets(self, *points):
        names = self.players[::-1] if self.game is Game.TOPPAN else self.players
        for name, amount in zip(names, points, strict=False):
            self.enter(Bet(name=name, points=amount))
            self.advance_time(0.5)

    def deal_hand(self, first_face):
        """`first_face` is the dealer's up card, or the dora indicator."""
        is_toppan = self.game is Game.TOPPAN
        if is_toppan:
            self.add_piece("dora", first_face)
        self.enter(*(e.Ante(name=name, points=self.night.table.ante) for name in self.players))
        for name in (*self.players, *["Oya"] * is_toppan):
            self.add_piece(name, "back")
        if not is_toppan:
            self.add_piece("Oya", first_face)

    def add_piece(self, owner, face, index=None, *, alternatives=None, between=None, seconds=1.0):
        """With `alternatives`, the read is not confident."""
        index = next(n for n in count() if (owner, n) not in self.pieces) if index is None else index
        zones = tuple(self.zones[name] for name in (owner, between) if name)
        position = complex(1.1 * index, 20 * (*NAMES, "dora").index(owner))
        probabilities = {name: 0.5 ** (rank + 1) for rank, name in enumerate(alternatives or ())}
        times = self.occlusion_times.get(owner, self.time - 0.4), 0, 0
        self.pieces[owner, index] = TrackedPiece(
            next(self._ids), face, alternatives is None, probabilities, position, zones, *times, CROP
        )
        self.advance_time(seconds)

    def turn_up(self, owner, face, **options):
        self.add_piece(owner, face, 0, **options)

    def remove_piece(self, owner, index):
        del self.pieces[owner, index]

    def slide_row(self, owner, offset):
        row = {index: self.pieces.pop((name, index)).face for name, index in list(self.pieces) if name == owner}
        for index, face in row.items():
            self.add_piece(owner, face, index + offset, seconds=0)
        self.advance_time(1)

    def start_occlusion(self, owner):
        self.occlusion_times[owner] = self.time

    def end_occlusion(self, owner):
        del self.occlusion_times[owner]
        self.advance_time(1)

    def sweep_pieces(self):
        self.advance_time(0.5)
        self.pieces = {key: piece for key, piece in self.pieces.items() if key[0] == "dora"}
        self.advance_time(4)

    def advance_time(self, seconds):
        for _ in range(round(seconds * 10)):
            self.time = round(self.time + 0.1, 1)
            for key, piece in self.pieces.items():
                if key[0] not in self.occlusion_times:
                    first_time = piece.first_present_time or self.time
                    self.pieces[key] = replace(piece, first_present_time=first_time, last_seen_time=self.time)
            pieces = tuple(piece for piece in self.pieces.values() if piece.first_present_time)
            occluded_zones = frozenset(map(self.zones.get, self.occlusion_times))
            self.referee.observe(Observation(self.time, pieces, occluded_zones, self.chips))
            if self.question and self.question not in self.asked:
                self.asked.append(self.question)

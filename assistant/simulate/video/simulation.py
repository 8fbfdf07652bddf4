"""A simulated night with its video. Events are scheduled lazily, and frames are rendered on request."""

import math
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from random import Random

import numpy as np
from cv2.typing import MatLike

from assistant.night.key_file import TimedEvent
from assistant.rules.game import Game
from assistant.rules.record import Record
from assistant.simulate.bots import SimulatedEvent, play_night
from assistant.simulate.video.arms import restyle_arm
from assistant.simulate.video.camera import FPS, Points
from assistant.simulate.video.conditions import combine_conditions
from assistant.simulate.video.effects import Render, apply_conditions, distort_points
from assistant.simulate.video.environment import Environment
from assistant.simulate.video.event_scheduler import EventScheduler
from assistant.simulate.video.ground_truth import ChipBet, Irregularity, Peek, PublicPiece
from assistant.simulate.video.irregular_motion import IrregularMotion
from assistant.simulate.video.irregular_scheduler import IrregularScheduler
from assistant.simulate.video.objects import PieceSet
from assistant.simulate.video.player_motion import PlayerMotion
from assistant.simulate.video.renderer import Renderer
from assistant.simulate.video.table import TableScene
from assistant.simulate.video.zones import project_layout, sample_layout

# Scheduling an event can change arm motion shortly before it, so scheduling runs ahead of rendering.
_LOOKAHEAD_SECONDS, _TAIL_SECONDS = 3.0, 2.0


class Simulation:
    """`faces` maps names to upright images, as from `photos.load_faces`. `events` replaces the bots' night.

    `conditions` are names in `CONDITIONS`, which change the frames and `layout`. With `irregular`, about half of the
    hands have `irregularities`, which change the motion and the keys. Neither changes `hands`.
    """

    def __init__(
        self,
        game: Game,
        seed: int,
        round_count: int,
        people_count: int = 5,
        faces: Mapping[str, MatLike] | None = None,
        *,
        events: Iterable[SimulatedEvent] | None = None,
        has_peeks: bool = True,
        conditions: Iterable[str] = (),
        irregular: bool = False,
    ) -> None:
        events = play_night(game, seed, round_count, people_count) if events is None else events
        self._seed, self.conditions = seed, combine_conditions(conditions)
        # Options draw from their own generators, so that a seed's night is the same with and without them.
        rng = Random(f"{game} {seed} film")
        layout = sample_layout(people_count, rng)
        self._environment = Environment(seed, layout, self.conditions)
        piece_set = PieceSet(game.piece_type, faces or {})
        self._table = TableScene(layout, self._environment.reference_camera, piece_set, rng)
        for seat in self._table.seats:
            style = restyle_arm(seat.arm.style, self.conditions, Random(f"{seed} arms {seat.number}"))
            seat.arm.style = seat.other_arm.style = style
        self.layout = project_layout(layout, self._transform_pixels, 4 if self.conditions.wide_angle else 1)
        key_rng = Random(f"{seed} keys")
        lean_rng = Random(f"{seed} leans") if self.conditions.has_resting_arms else None
        motion_class = IrregularMotion if irregular else PlayerMotion
        self._motion = motion_class(self._table, rng, has_peeks=has_peeks, lean_rng=lean_rng)
        self._scheduler = (
            IrregularScheduler(self._motion, key_rng, Random(f"{game} {seed} irregularities"))
            if isinstance(self._motion, IrregularMotion)
            else EventScheduler(self._motion, key_rng)
        )
        self._pending_events = self._scheduler.schedule_events(events)
        self._events: list[SimulatedEvent] = []

    @property
    def events(self) -> list[SimulatedEvent]:
        self._schedule_until(math.inf)
        return self._events

    @property
    def hands(self) -> list[Record]:
        """The true settled hands, in order."""
        return [simulated_event.truth for simulated_event in self.events if simulated_event.truth]

    @property
    def keys(self) -> list[TimedEvent]:
        return list(self.iter_keys())

    @cached_property
    def duration_seconds(self) -> float:
        self._schedule_until(math.inf)
        end_time = max([self._motion.time, *(irregularity.end_time for irregularity in self.irregularities)])
        return math.ceil((end_time + _TAIL_SECONDS) * FPS) / FPS

    @property
    def public_pieces(self) -> list[PublicPiece]:
        self._schedule_until(math.inf)
        return self._motion.public_pieces

    @property
    def bets(self) -> list[ChipBet]:
        self._schedule_until(math.inf)
        return self._motion.bets

    @property
    def peeks(self) -> list[Peek]:
        self._schedule_until(math.inf)
        return self._motion.peeks

    @property
    def irregularities(self) -> list[Irregularity]:
        self._schedule_until(math.inf)
        return self._scheduler.irregularities

    @property
    def bump_times(self) -> list[float]:
        return [
            time for time, _ in self._environment.get_bumps(self.duration_seconds) if 0 < time < self.duration_seconds
        ]

    @property
    def scheduled_keys(self) -> list[TimedEvent]:
        """The keys so far, which include all up to the last rendered frame. The list only grows."""
        return self._scheduler.keys

    def iter_keys(self) -> Iterator[TimedEvent]:
        """Yield the keys in order, scheduling only as many events as necessary."""
        keys, yielded_count = self._scheduler.keys, 0
        while yielded_count < len(keys) or self._schedule_next_event():
            while yielded_count < len(keys):
                yielded_count += 1
                yield keys[yielded_count - 1]

    def has_ended(self, time: float) -> bool:
        """Return True if the video has ended at `time`, scheduling only as many events as necessary."""
        self._schedule_until(time)
        return time > self._motion.time and time >= self.duration_seconds

    def render_frame(self, time: float) -> MatLike:
        """Return a new BGR frame. Ascending times are the fastest, and required if `conditions.is_stateful`."""
        self._schedule_until(time + _LOOKAHEAD_SECONDS)
        return self._render(time)

    def create_renderer(self) -> Render:
        """Schedule the whole night, and return an independent `render_frame`. Each thread needs its own."""
        self._environment.generate_until(self.duration_seconds)
        return self._create_render_function()

    @cached_property
    def _render(self) -> Render:
        return self._create_render_function()

    def _create_render_function(self) -> Render:
        return apply_conditions(Renderer(self._environment, self._table).render_frame, self.conditions, self._seed)

    def _transform_pixels(self, pixels: Points) -> Points:
        """Map `pixels` of the reference camera to the frame, at the height of a piece's face."""
        height_mm = self._table.piece_set.size_mm[2]
        positions = self._environment.reference_camera.unproject(pixels, height_mm)
        pixels = self._environment.camera.project(np.c_[positions, np.full(len(positions), height_mm)])
        return distort_points(pixels, self.conditions.wide_angle)

    def _schedule_until(self, time: float) -> None:
        while self._motion.time <= time and self._schedule_next_event():
            pass

    def _schedule_next_event(self) -> bool:
        if simulated_event := next(self._pending_events, None):
            self._events.append(simulated_event)
        return simulated_event is not None

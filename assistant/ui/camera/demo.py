"""The demo: a simulated video runs through the real pipeline into the real window. Its night is in memory."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain
from math import inf
from typing import TYPE_CHECKING

from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage

from assistant.night.events import Start
from assistant.night.night import Night
from assistant.night.table import PlayedHand
from assistant.presentation.i18n import format_game_name, tr
from assistant.presentation.prompt import Action
from assistant.presentation.session import Session
from assistant.replay.runner import RefereedHand, Replay
from assistant.rules.game import Game
from assistant.ui.board.painter import ASPECT_RATIOS, CENTER, Painter, convert_to_qimage, fit_image
from assistant.ui.camera.controller import SourceConfig
from assistant.ui.jobs import post_to_gui_thread
from assistant.ui.protocols import WindowController
from assistant.ui.theme import get_theme
from assistant.vision.observation import Observation, TrackedPiece

if TYPE_CHECKING:
    from assistant.ui.camera.demo_source import DemoSource
    from assistant.ui.camera.phone_demo import PhoneDemo

DEFAULT_SEED, PEOPLE_COUNT, DEFAULT_ROUND_COUNT = 1, 5, 500


class Demo:
    """Calls `on_settled` for each settled hand, and `on_ended` when the video ends or an error occurs.

    With `has_phones`, it serves phones on `address`, or on the LAN if that is None.
    """

    def __init__(
        self,
        window: WindowController,
        game: Game,
        *,
        seed: int = DEFAULT_SEED,
        round_count: int = DEFAULT_ROUND_COUNT,
        is_fast: bool = False,
        has_phones: bool = False,
        address: str | None = None,
    ):
        self.on_settled: Callable[[PlayedHand], None] = lambda _: None
        self.on_ended: Callable[[Exception | None], None] = lambda _: None
        self._window, self._game, self._is_fast = window, game, is_fast
        self._is_paused = False
        self._source: DemoSource | None = None
        self.phone_demo: PhoneDemo | None = None
        self._latest_piece: TrackedPiece | None = None
        night = Night()
        night.enter(Start(game=game))
        self.session = Session(night)
        self.session.get_spectator_actions = self._create_actions
        if has_phones:
            from assistant.ui.camera import phone_demo

            self.phone_demo = phone_demo.PhoneDemo(self.session, seed, round_count, PEOPLE_COUNT, address)
        # A hand on which people have bet is never void: the true hand answers the referee's questions.
        load_true_hand = self.phone_demo.night.true_hands.__getitem__ if self.phone_demo else None
        self._replay = Replay(self.session.referee, (), load_true_hand)
        window.attach_session(self.session, start_camera=False)
        window.set_phones(self.phone_demo.phones if self.phone_demo else None)
        assert window.camera
        window.camera.on_observation, window.camera.on_status = self._handle_observation, self._handle_status
        window.camera.start(partial(self._create_source_config, seed, round_count))

    def _create_source_config(self, seed: int, round_count: int) -> SourceConfig:
        from assistant.simulate.video import Simulation
        from assistant.ui.camera.demo_source import DemoSource
        from assistant.ui.camera.playback import ThrottledSource, create_preview_image

        phone_demo = self.phone_demo
        events = phone_demo.events if phone_demo else None
        source = self._source = DemoSource(
            # Peeks are disabled, because the frames are displayed.
            Simulation(self._game, seed, round_count, PEOPLE_COUNT, events=events, has_peeks=False),
            lambda: self._is_paused or bool(phone_demo and phone_demo.is_waiting),
            lambda pixels: post_to_gui_thread(self._show_preview, create_preview_image(pixels)),
        )

        def get_speed() -> float:
            return inf if self._is_fast or (phone_demo and phone_demo.is_fast_forwarding) else 1

        return lambda: ThrottledSource(source, get_speed), source.layout

    def _create_actions(self) -> tuple[Action, ...]:
        other_game, window = next(game for game in Game if game is not self._game), self._window
        switch_label = tr("Watch {game}", game=format_game_name(other_game))
        switch_action = Action(switch_label, "G", partial(window.start_demo, other_game))
        return (
            Action(tr("Camera's view"), "V", self._toggle_preview_size),
            Action(tr("Resume") if self._is_paused else tr("Pause"), "P", self._toggle_pause),
            Action(tr("Normal speed") if self._is_fast else tr("Faster"), "F", self._toggle_speed),
            *[switch_action] * (not self.phone_demo),  # another demo would disconnect the phones
            Action(tr("Start your own night"), "", window.show_start_page, is_primary=True),
        )

    def _toggle_preview_size(self) -> None:
        for board in self._window.boards:
            board.toggle_preview_size()

    def _toggle_pause(self) -> None:
        self._is_paused = not self._is_paused
        self.session.notify_listeners()

    def _toggle_speed(self) -> None:
        self._is_fast = not self._is_fast
        self.session.notify_listeners()

    def _show_preview(self, preview_image: QImage) -> None:
        if self._latest_piece:
            _paint_inset(preview_image, self._game, self._latest_piece)
        for board in self._window.boards if self._window.session is self.session else ():
            board.show_preview(preview_image)

    def _handle_observation(self, observation: Observation) -> None:
        assert self._source
        confident_pieces = (
            piece for piece in observation.pieces if piece.is_confident and piece.crop is not None and not piece.is_back
        )
        self._latest_piece = max(confident_pieces, key=lambda piece: piece.first_present_time, default=None)
        key_results = chain.from_iterable(map(self._replay.type_key, self._source.take_keys(observation.time)))
        self._process_results(chain(key_results, self._replay.step(observation)))
        if self.phone_demo:
            self.phone_demo.update_request(observation.time)
            if self.phone_demo.is_blocked_by_question:
                self._process_results(self._replay.resolve_questions())

    def _handle_status(self, status: str, error: Exception | None) -> None:
        if status == "ended":
            self._process_results(self._replay.finish())
        if status != "watching":
            self.on_ended(error)

    def _process_results(self, results: Iterable[RefereedHand]) -> None:
        hands = []
        with self.session.batch_camera_updates():
            hands += [result.hand for result in results]
        for hand in hands:
            if hand.record:
                self.on_settled(hand)
        if self.session.error:
            self.on_ended(self.session.error)


def _paint_inset(preview_image: QImage, game: Game, piece: TrackedPiece) -> None:
    """Paint the crop of `piece` and its recognized face in the corner of `preview_image`."""
    assert piece.crop is not None
    crop = convert_to_qimage(piece.crop)
    with Painter(preview_image) as painter:
        painter.draw_panel(QRectF(8, 8, 250, 126), get_theme().panel, 14, get_theme().accent, 3)
        painter.drawImage(fit_image(crop, QRectF(20, 20, 102, 102)), crop)
        painter.draw_text(QRectF(124, 20, 46, 102), "→", 36, align=CENTER, is_bold=True)
        painter.draw_piece(QRectF(171, 20, 102 * ASPECT_RATIOS[game], 102), game, piece.face)

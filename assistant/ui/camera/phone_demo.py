"""The demo with phones: the simulated table waits for the amounts of each seat that a phone has claimed."""

import time
from dataclasses import replace
from functools import partial
from itertools import chain, islice

from assistant.errors import IllegalError
from assistant.night import events as e
from assistant.night.reducer import apply_event
from assistant.night.table import Step, Table
from assistant.presentation.i18n import tr
from assistant.presentation.phone_session import PhoneControls, PhoneSession
from assistant.presentation.prompt import Action
from assistant.presentation.session import Session
from assistant.simulate.phone_bots import InteractiveNight, Reply, Request
from assistant.ui.phones import Phones

JOIN_TIMEOUT_SECONDS = 20  # of real time, for which the first amounts wait unless a phone has joined
# On the video's clock. The simulation makes a request 3 s before the video reaches it, and reading a piece takes 1 s.
OFFER_DELAY_SECONDS, FAST_FORWARD_SECONDS, OFFER_TIMEOUT_SECONDS = 4.5, 2.5, 30


class PhoneDemo:
    """`events` is iterated on the camera's thread. It shares only `Request` objects with the GUI thread."""

    def __init__(self, session: Session, seed: int, round_count: int, people_count: int, address: str | None) -> None:
        self.night = InteractiveNight(session.table.game, seed, people_count, self._is_claimed)
        # Everyone is seated at once, so that a phone can choose a name while the video is still starting.
        events = self.night.generate_night(round_count)
        setup_events = [replace(simulated, is_typed=False) for simulated in islice(events, 2 + people_count)]
        session.enter(*(simulated.event for simulated in setup_events))
        self.events = chain(setup_events, events)
        self.phones = Phones(session, address, partial(_DemoPhoneSession, self))
        self.open_request: Request | None = None
        self.is_waiting = False
        self._session, self._join_deadline = session, time.monotonic() + JOIN_TIMEOUT_SECONDS
        self._request: Request | None = None
        self._request_time = self._video_time = self._fast_forward_end_time = 0.0

    @property
    def is_fast_forwarding(self) -> bool:
        """True for the idle time that the simulation had already scheduled when the last reply came."""
        return self._video_time < self._fast_forward_end_time

    @property
    def is_blocked_by_question(self) -> bool:
        """True if the request has waited for a question about an earlier hand, which no bot's key will resolve."""
        referee, request = self._session.referee, self._request
        is_overdue = self._video_time - self._request_time > 2 * OFFER_DELAY_SECONDS or self.is_waiting
        return bool(
            is_overdue and referee.question and request and request.table.hands_played > referee.final_hand_count
        )

    def _is_claimed(self, name: str) -> bool:
        seats = self.phones.hub.seats
        return name in seats or (not seats and time.monotonic() < self._join_deadline)

    def update_request(self, video_time: float) -> None:
        """Offer the request once the window has caught up with it, and give the seats without a phone to the bots."""
        request, self._video_time = self.night.request, video_time
        if request is not self._request:
            self._request, self._request_time = request, video_time
        age_seconds, table = video_time - self._request_time, self._session.table
        is_due = request and age_seconds >= OFFER_DELAY_SECONDS and table.hands_played == request.table.hands_played
        if request and is_due:
            self._enter_missed_event(request.table)
        names = [name for name in request.names if name not in request.replies] if request else []
        self.is_waiting = bool(
            request
            and is_due
            and table.step is request.table.step
            and any(PhoneSession(self._session, name).create_own_controls() != PhoneControls() for name in names)
        )
        for name in names:
            # If the camera misread the hand, the window never offers the amount.
            if request and (
                not self._is_claimed(name) or (age_seconds > OFFER_TIMEOUT_SECONDS and not self.is_waiting)
            ):
                self.add_reply(request, name, "bot")
        if (open_request := request if self.is_waiting else None) is not self.open_request:
            self.open_request = open_request
            self._session.notify_listeners()

    def _enter_missed_event(self, true_table: Table) -> None:
        """Type the dora indicator or the deal if the camera missed it, as a dealer would."""
        table = self._session.table
        if table.step is Step.DORA and true_table.indicator:
            self._session.enter(e.Dora(piece=true_table.indicator))
        elif table.step is Step.ANTE and true_table.hand and table.antes == true_table.antes:
            self._session.enter(e.Deal())

    def add_reply(self, request: Request, name: str, reply: Reply) -> None:
        request.replies[name] = reply
        if self.is_waiting and len(request.replies) == len(request.names):
            self.is_waiting, self._fast_forward_end_time = False, self._video_time + FAST_FORWARD_SECONDS


class _DemoPhoneSession(PhoneSession):
    """Enters only the amount that the simulated table is waiting for."""

    def __init__(self, demo: PhoneDemo, parent: Session, name: str) -> None:
        super().__init__(parent, name)
        self._demo = demo

    @property
    def _request(self) -> Request | None:
        request = self._demo.open_request
        return request if request and self.name in request.names and self.name not in request.replies else None

    def create_controls(self) -> PhoneControls:
        if not (request := self._request):
            return PhoneControls()
        controls = self.create_own_controls()
        if self.table.step is not Step.AUCTION:
            return controls
        return replace(
            controls, actions=(Action(tr("Pass"), "", partial(self._demo.add_reply, request, self.name, "pass")),)
        )

    def enter(self, *events: e.Event) -> bool:
        request, [event] = self._request, events
        assert request
        try:
            apply_event(request.table, event)  # after a misread, the two tables can differ
        except IllegalError as error:
            self.set_error(error)
            return False
        if is_entered := super().enter(event):
            self._demo.add_reply(request, self.name, event)
        return is_entered

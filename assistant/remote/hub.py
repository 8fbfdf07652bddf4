"""The phones of one night: which seat each holds, what it shows, and what a tap does. Runs on the session's thread."""

import hashlib
import json
import secrets
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from assistant.errors import IllegalError
from assistant.presentation.error_messages import format_error
from assistant.presentation.i18n import Language, tr, use_language
from assistant.presentation.phone_session import PhoneControls, PhoneSession
from assistant.presentation.phone_view import Json, PhoneView, describe_controls
from assistant.presentation.prompt import Action
from assistant.presentation.session import Session
from assistant.remote.messages import Hello, Tap

JOIN_TOKEN_BYTES = 16
RECENT_TAP_COUNT = 64
type PhoneSessionFactory = Callable[[Session, str], PhoneSession]


@dataclass(eq=False)
class Seat:
    """A claim on a person's seat. It outlives connections, so that a phone can sleep or reload."""

    session: PhoneSession
    token: str = field(repr=False)
    recent_tap_ids: deque[str]
    tap_count: int = 0


@dataclass(eq=False, repr=False)
class Client:
    """One connection, made with `join_token`. `send` takes the text of a page, and must not block."""

    join_token: str
    send: Callable[[str], None]
    language: Language = "en"
    seat_token: str = ""
    last_tap_id: str = ""
    error: Exception | None = None
    last_page: str = ""


class Hub:
    """Publishes a page to each client after every change of `session`, and notifies its listeners when seats change."""

    def __init__(self, session: Session, create_phone_session: PhoneSessionFactory = PhoneSession) -> None:
        self.session, self._create_phone_session = session, create_phone_session
        self.join_token = secrets.token_urlsafe(JOIN_TOKEN_BYTES)
        self.seats: dict[str, Seat] = {}
        self._clients: list[Client] = []
        self._is_closed = False
        self._epoch, self._previous_table = 0, session.table
        session.listeners.insert(0, self.publish)

    def is_connected(self, name: str) -> bool:
        return name in self.seats and any(client.seat_token == self.seats[name].token for client in self._clients)

    def release_seat(self, name: str) -> None:
        self.seats.pop(name, None)
        self.session.notify_listeners()

    def revoke_all(self) -> None:
        """Replace the join token and release every seat. The caller closes the connections."""
        self.join_token, self.seats, self._clients = secrets.token_urlsafe(JOIN_TOKEN_BYTES), {}, []
        self.session.notify_listeners()

    def close(self) -> None:
        """Publish a last page without controls, which stays on each phone."""
        self._is_closed = True
        self.publish()
        self._clients, self.seats = [], {}
        self.session.listeners[:] = [listener for listener in self.session.listeners if listener != self.publish]

    def remove_client(self, client: Client) -> None:
        if client in self._clients:
            self._clients.remove(client)
            self.session.notify_listeners()

    def handle_message(self, client: Client, message: Hello | Tap) -> None:
        if self._is_closed or client.join_token != self.join_token:
            return
        if isinstance(message, Hello):
            client.language, client.seat_token = message.language, message.seat_token
            self._clients += [client] * (client not in self._clients)
            self.session.notify_listeners()
        elif client in self._clients:
            client.last_tap_id, client.error, client.last_page = message.id, None, ""
            self._handle_tap(client, message)
            if not client.last_page:  # the tap changed nothing, and still needs a reply
                self.publish()

    def _get_seat(self, client: Client) -> Seat | None:
        return next((s for s in self.seats.values() if secrets.compare_digest(s.token, client.seat_token)), None)

    def _handle_tap(self, client: Client, tap: Tap) -> None:
        seat = self._get_seat(client)
        if seat and tap.id in seat.recent_tap_ids:
            return
        with use_language(client.language):
            controls = self._create_controls(client, seat)
            is_current = tap.state == self._compute_state(seat, describe_controls(controls))
        buttons = (*controls.actions, *controls.keypad, *controls.tools)
        callback: Callable[[], object]
        if is_current and seat and controls.amount and tap.points:
            callback = partial(seat.session.enter, controls.amount.create_event(tap.points))
        elif is_current and tap.button is not None and tap.button < len(buttons) and buttons[tap.button].is_enabled:
            callback = buttons[tap.button].callback
        else:
            client.error = IllegalError("the table changed, so that tap was not entered")
            return
        if seat:
            seat.tap_count += 1
            seat.recent_tap_ids.append(tap.id)
            seat.session.run_action(callback)
        else:
            callback()

    def _claim_seat(self, client: Client, name: str) -> None:
        if name in self.seats:
            client.error = IllegalError("another phone has this seat; the host can release it under Phones")
        else:
            tap_ids = deque([client.last_tap_id], RECENT_TAP_COUNT)
            self.seats[name] = Seat(self._create_phone_session(self.session, name), client.seat_token, tap_ids)
            self.session.notify_listeners()

    def publish(self) -> None:
        self._follow_table()
        views: dict[Language, PhoneView] = {}
        for client in self._clients:
            with use_language(client.language):
                if client.language not in views:
                    views[client.language] = PhoneView(self.session)
                page = json.dumps(self._create_page(client, views[client.language]), separators=(",", ":"))
            if page != client.last_page:
                client.last_page = page
                client.send(page)

    def _follow_table(self) -> None:
        """Start a new epoch with each hand, step or passed round."""
        table, previous_table = self.session.table, self._previous_table
        key, previous_key = ((t.game, t.hands_played, t.dealer, t.step) for t in (table, previous_table))
        if key != previous_key or (previous_table.antes and not table.antes):
            self._epoch += 1
            for client in self._clients:
                client.error = None
        self._previous_table = table
        # `people` keeps its order, so a claim follows a renamed person, and ends if their joining is undone.
        pairs = zip(previous_table.people, table.people, strict=False)
        self.seats = {
            person.name: self.seats[previous.name] for previous, person in pairs if previous.name in self.seats
        }
        for name, seat in self.seats.items():
            seat.session.name = name

    def _create_page(self, client: Client, view: PhoneView) -> Json:
        seat = self._get_seat(client)
        controls, phone = describe_controls(self._create_controls(client, seat)), seat.session if seat else None
        return view.create_page(phone.name if phone else None) | {
            "controls": controls,
            "state": self._compute_state(seat, controls),
            "tapId": client.last_tap_id,
            "notice": format_error(client.error) or (phone.notice if phone else ""),
            "isError": bool(client.error or (phone and phone.error)),
            "isClosed": self._is_closed,
        }

    def _create_controls(self, client: Client, seat: Seat | None) -> PhoneControls:
        if self._is_closed:
            return PhoneControls()
        if not seat:
            names = [person.name for person in self.session.table.seated_people]
            actions = tuple(Action(name, "", partial(self._claim_seat, client, name)) for name in names)
            return PhoneControls(tr("Tap your name") if names else "", actions=actions)
        phone = seat.session
        phone.synchronize()
        controls = phone.create_controls()
        if seat.tap_count:
            return controls
        release_action = Action(tr("I am not {name}", name=phone.name), "", partial(self.release_seat, phone.name))
        return replace(controls, tools=(*controls.tools, release_action))

    def _compute_state(self, seat: Seat | None, controls: Json) -> str:
        """Return a digest that changes with the epoch, the seat's `controls`, and each of its taps.

        Other people's entries leave it unchanged, so that all can ante at once. The dealer's covers every entry.
        """
        key: list[object] = [controls]
        if seat:
            latest_entry_ids = [entry.id for entry in self.session.recent_entries[:1] if seat.session.is_dealer]
            key += [seat.session.name, seat.tap_count, self._epoch, latest_entry_ids]
        return hashlib.blake2s(repr(key).encode(), digest_size=8).hexdigest()

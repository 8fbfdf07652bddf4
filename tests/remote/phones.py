"""A phone without a network, and the taps that enter a simulated event on any kind of phone."""

import json
import secrets

from assistant.night import events as e
from assistant.presentation.i18n import format_piece
from assistant.remote.hub import Client
from assistant.remote.messages import Hello, Tap
from assistant.rules.game import Game
from assistant.rules.moves import Bet, Challenge, Fold, Hit, Show, Stand


class FakePhone:
    def __init__(self, hub, name=None, *, language="en", seat_token=None):
        self.hub, self.pages, self.seat_token = hub, [], seat_token or secrets.token_hex(16)
        self.client = Client(hub.join_token, self.pages.append)
        hub.handle_message(self.client, Hello(type="hello", language=language, seat_token=self.seat_token))
        if name:
            self.tap(name)

    @property
    def page(self):
        return json.loads(self.pages[-1])

    @property
    def headline(self):
        return self.page["controls"]["headline"] or self.page["headline"]

    @property
    def labels(self):
        """The label of each button, or None where it is disabled."""
        buttons = (button for group in ("actions", "keypad", "tools") for button in self.page["controls"][group])
        return [button["label"] if button["isEnabled"] else None for button in buttons]

    def create_tap(self, label=None, **fields):
        fields |= {"button": self.labels.index(label)} if label else {}
        return Tap(type="tap", id=secrets.token_hex(), state=self.page["state"], **fields)

    def send(self, tap):
        self.hub.handle_message(self.client, tap)
        assert self.page["tapId"] == tap.id

    def tap(self, label):
        self.send(self.create_tap(label))

    def submit_amount(self, points):
        self.send(self.create_tap(points=points))


def tap_piece(phone, name):
    if "Draw a card" in phone.labels:
        phone.tap("Draw a card")
    if not name.endswith("z"):
        phone.tap("red 5" if name[0] == "0" else name[:-1])
    if name[-1].islower():  # a rank alone is a card
        phone.tap(format_piece(name))


def enter_event(phones, table, event):
    """Enter `event` on the phone of the person concerned. Return False if no phone offers it."""
    dealer = phones.get(table.dealer)
    if dealer and "Later" in dealer.labels and not isinstance(event, Show):
        dealer.tap("Later")
    match event:
        case e.Ante(points=0):
            phones[event.name].tap("Sit out")
        case e.Ante() | Bet() | e.Bid():
            phones[event.name].submit_amount(event.points)
        case Fold():
            phones[event.name].tap("Fold")
        case Stand():
            phones[event.name].tap("Take the win" if event.name == table.dealer else "Stand")
        case e.TakeBank():
            phones[event.name].tap(f"{event.name} banks {event.points:,}")
        case Hit() | e.Dora():
            tap_piece(dealer, event.piece)
        case Show() if table.game is Game.TOPPAN or table.hand.phase == "show":
            if not dealer.headline.startswith(f"{event.name} turns up the hidden"):
                if "Turn up" not in dealer.labels:
                    return False  # the last tiles are entered in turn order
                dealer.tap("Turn up")
                if event.name in dealer.labels:
                    dealer.tap(event.name)
            tap_piece(dealer, event.piece)
        case Challenge():
            dealer.tap(f"Call {event.name}" if table.reign else f"Challenge {event.name}")
        case e.Exchange():
            dealer.tap(f"Add {event.points:,}" if event.points > 0 else f"Take out {-event.points:,}")
        case e.Deal() | e.Retire() | e.Shuffle() | e.Misdeal() if dealer:
            dealer.tap(event.kind.capitalize())
        case e.Settle():
            dealer.tap("Paid: next hand")
        case _:
            return False
    return True

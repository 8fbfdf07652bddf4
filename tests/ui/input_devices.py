"""Entering simulated events through the window, by keyboard only or by mouse only."""

from assistant.night import events as e
from assistant.presentation.i18n import format_piece
from assistant.rules.game import Game
from assistant.rules.moves import Bet, Challenge, Fold, Hit, Show, Stand


class KeyboardInput:
    def __init__(self, driver):
        self.driver = driver

    def press_button(self, label, key):
        self.driver.type_keys(key)

    def enter_piece(self, name):
        self.driver.type_keys(name.replace("10", "0").lower())

    def enter_amount(self, points):
        self.driver.type_keys(str(points))

    def select_seat(self, name):
        for _ in self.driver.prompt.targets:
            self.driver.type_keys("→")
            if self.driver.prompt.target == name:
                return

    def activate_seat(self, name, key):
        self.select_seat(name)
        self.driver.type_keys(key)


class MouseInput(KeyboardInput):
    def press_button(self, label, key):
        self.driver.click_action(label)

    def enter_piece(self, name):
        if self.driver.table.game is Game.KYUTENHAN:
            self.driver.click_action(name[:-1])  # a rank alone is a card
            return
        if not name.endswith("z"):
            self.driver.click_action("red 5" if name[0] == "0" else name[:-1])
        self.driver.click_action(format_piece(name))

    def enter_amount(self, points):
        for digit in str(points):
            self.driver.click_action(digit)

    def select_seat(self, name):
        self.driver.click_board(name)

    def activate_seat(self, name, key):
        self.driver.click_board(name)


def enter_event(device, event):
    """Enter `event` with `device`. Return False for an event that needs a dialog or the menu."""
    driver = device.driver
    table, prompt = driver.table, driver.prompt
    if any(action.label == "Later" for action in prompt.actions) and not isinstance(event, Show):
        device.press_button("Later", "Esc")
    if isinstance(event, Hit | Bet | Fold | Challenge):
        actor = table.dealer if isinstance(event, Challenge) else event.name
        while any(action.label == "Stand" for action in driver.prompt.actions) and (
            driver.prompt.turn != actor or isinstance(event, Bet)
        ):
            device.press_button("Stand", "Enter")
    match event:
        case e.Ante(points=0):
            device.select_seat(event.name)
            device.press_button(f"{event.name} sits out", "x")
        case e.Ante():
            device.select_seat(event.name)
            device.enter_amount(event.points)
            device.press_button(f"{event.name} antes", "Enter")
        case e.Deal() if len(table.antes) == len(table.players):
            device.press_button("Deal", "Enter")
        case Hit() | e.Dora():
            if driver.prompt.takes_seat_number:
                device.press_button("Draw a card", "r")
            device.enter_piece(event.piece)
        case Show() if table.game is Game.TOPPAN or prompt.turn == event.name != table.dealer:
            if "hidden" not in driver.prompt.headline:
                device.press_button("Turn up", "r")
            device.select_seat(event.name)
            device.enter_piece(event.piece)
        case Stand() if prompt.turn == event.name:
            device.press_button("Take the win" if event.name == table.dealer else "Stand", "Enter")
        case Bet():
            device.enter_amount(event.points)
            device.press_button(f"{event.name} bets", "Enter")
        case Fold():
            device.press_button(f"{event.name} folds", "f")
        case Challenge():
            device.activate_seat(event.name, "c")
        case e.Settle():
            device.press_button("Paid", "Enter")
        case e.Bid():
            device.select_seat(event.name)
            device.enter_amount(event.points)
            device.press_button(f"{event.name} bids", "Enter")
        case e.TakeBank():
            if not table.auction.bidder:
                enter_event(device, e.Bid(name=event.name, points=event.points))
            device.press_button(f"{event.name} banks", "x")
        case e.Exchange() if event.points < 0:
            device.press_button("Take out", "t")
        case e.Exchange():
            device.enter_amount(event.points)
            device.press_button("Add", "Enter")
        case e.Retire():
            device.press_button("Retire", "x" if table.reign.is_exchange_due else "r")
        case e.Shuffle() if table.step == "shuffle":
            device.press_button("Shuffled", "x")
        case _:
            return False
    return True

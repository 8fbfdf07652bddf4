"""Helpers that create a night and play hands with known results."""

from assistant.night import events as e
from assistant.night.night import Night
from assistant.night.table import Step
from assistant.rules.game import Game
from assistant.rules.house_rules import HouseRules
from assistant.rules.moves import Bet, Challenge, Hit, Show

NAMES = ("Ann", "Bo", "Cy")


def create_night(game, names=NAMES, path=None, **settings):
    night = Night(path, is_durable=False)
    rules = HouseRules.model_validate({game.value: settings})
    night.enter(e.Start(game=game), e.SetRules(rules=rules), *(e.Join(name=name) for name in names))
    return night


def create_toppan_night(names=NAMES, path=None, **settings):
    """The first person holds a bank of 4,000, and eights are dora."""
    night = create_night(Game.TOPPAN, names, path, **settings)
    night.enter(e.Roll(rolls={names[0]: 6}), e.TakeBank(name=names[0], points=4000), e.Dora(piece="7s"))
    return night


def play_kyutenhan_hand(night, player_piece="7H", dealer_piece="6S", bet=2):
    """Play one round in which only the player on the dealer's left antes."""
    name, dealer = night.table.players[0], night.table.dealer
    night.enter(e.Ante(name=name, points=1), e.Deal(), Hit(name=dealer, piece=dealer_piece))
    night.enter(Bet(name=name, points=bet), Challenge(name=name), Show(name=name, piece=player_piece))
    return night.enter(e.Settle())[0]


def play_toppan_hand(night, player_piece="7m", dealer_piece="6m", bet=1000, ante=1000, name=None):
    """Play one hand in which one player stands on one tile."""
    name, dealer = name or night.table.players[0], night.table.dealer
    if night.table.step is Step.DORA:
        night.enter(e.Dora(piece="7s"))
    night.enter(e.Ante(name=name, points=ante), e.Deal(), Bet(name=name, points=bet))
    night.enter(Challenge(name=name), Show(name=name, piece=player_piece), Show(name=dealer, piece=dealer_piece))
    return night.enter(e.Settle())[0]


def modify_record(hand, /, **player_fields):
    """Return the record of `hand` with `player_fields` applied to its only player."""
    return hand.record.model_copy(update={"players": (hand.record.players[0].model_copy(update=player_fields),)})

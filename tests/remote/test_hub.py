"""Seats, permissions and taps, without a network or a window."""

import random

import pytest

from assistant.night import events as e
from assistant.night.night import Night
from assistant.night.table import Repayment
from assistant.presentation.controls import Controls
from assistant.presentation.prompt import Draft
from assistant.presentation.session import Session
from assistant.referee.questions import CONFIRMATION
from assistant.remote.hub import Hub
from assistant.rules.game import Game
from assistant.rules.moves import Bet, Challenge, Fold, Hit, Show
from assistant.simulate.bots import play_night
from tests.night.builders import NAMES, create_night, create_toppan_night, play_kyutenhan_hand
from tests.remote.phones import FakePhone, enter_event


def join_phones(night):
    hub = Hub(Session(night))
    return hub, hub.session, *(FakePhone(hub, name) for name in NAMES)


def get_rows(phone, tab_index, section_index):
    rows = phone.page["tabs"][tab_index]["sections"][section_index]["rows"]
    return [(row.get("title"), row.get("value")) for row in rows]


@pytest.mark.parametrize("game", Game)
def test_night_entered_on_phones_matches_simulation(game):
    hub, phones, phone_kinds = Hub(Session(Night())), {}, set()
    session = hub.session
    for simulated in play_night(game, 3, 25):
        if enter_event(phones, session.table, simulated.event):
            phone_kinds.add(simulated.event.kind)
            assert session.recent_entries[0].device in phones
        else:
            assert session.enter(simulated.event)
        for person in session.table.seated_people:
            phones[person.name] = phones.get(person.name) or FakePhone(hub, person.name)
        assert session.table.balances == simulated.table.balances, simulated.event
    assert (session.table.hands_played, session.table.balances) == (25, simulated.table.balances)
    toppan_kinds = {"bid", "take_bank", "dora", "fold", "exchange", "shuffle"} if game is Game.TOPPAN else set()
    assert phone_kinds >= {"ante", "deal", "hit", "stand", "bet", "challenge", "show", "settle"} | toppan_kinds


def test_simultaneous_antes_all_count_and_name_their_phones():
    _, session, _, bo, cy = join_phones(create_night(Game.KYUTENHAN))
    for phone, tap in [(bo, bo.create_tap(points=2)), (cy, cy.create_tap(points=3))]:
        phone.send(tap)
    assert session.table.antes == {"Bo": 2, "Cy": 3}
    assert [entry.device for entry in session.recent_entries[:2]] == ["Cy", "Bo"]


def test_repeated_and_double_taps_make_one_entry():
    hub, session, _, bo, _ = join_phones(create_night(Game.KYUTENHAN))
    first_tap, second_tap = bo.create_tap(points=2), bo.create_tap(points=2)
    bo.send(first_tap)
    session.undo()  # the controls are again those for which both taps were made
    reconnected = FakePhone(hub, seat_token=bo.seat_token)
    reconnected.send(first_tap)
    assert not reconnected.page["isError"]
    bo.send(second_tap)
    assert bo.page["notice"] == "The table changed, so that tap was not entered"
    assert session.table.antes == {}


@pytest.mark.parametrize("ending", [e.Misdeal(), e.Void()])
def test_late_bet_does_not_reach_the_next_hand(ending):
    _, session, _, bo, _ = join_phones(create_toppan_night())
    session.enter(e.Ante(name="Bo", points=100), e.Deal())
    late_tap, controls = bo.create_tap(points=500), bo.page["controls"]
    session.enter(ending)
    session.enter(e.Ante(name="Bo", points=100), e.Deal())
    assert bo.page["controls"] == controls
    bo.send(late_tap)
    assert session.table.hand.get_holding("Bo").bet is None


def test_late_undo_does_not_take_back_a_newer_entry():
    _, session, ann, bo, cy = join_phones(create_night(Game.KYUTENHAN, (*NAMES, "Di")))
    bo.submit_amount(1)
    late_tap = ann.create_tap("Undo")
    cy.submit_amount(1)
    ann.send(late_tap)
    assert len(session.table.antes) == 2
    ann.tap("Undo")
    assert (session.table.antes, session.notice) == ({"Bo": 1}, "Undone: Cy antes 1 (Ann)")


def test_phone_acts_only_for_its_seat():
    hub, session, ann, bo, cy = join_phones(create_toppan_night())
    assert not {"Deal", "Ante and deal", "Bo sits out"} & set(ann.labels)
    session.enter(e.Ante(name="Bo", points=100), e.Ante(name="Cy", points=100), e.Deal())
    assert not any("Cy" in label for label in ann.labels if label)
    table, watcher = session.table, FakePhone(hub)
    for phone in (ann, bo, watcher):
        assert "amount" not in phone.page["controls"]
        phone.send(phone.create_tap(points=100))
        phone.send(cy.create_tap("Fold"))
        phone.send(phone.create_tap(button=99))
    for name, event in [
        ("Ann", Bet(name="Cy", points=100)),
        ("Ann", e.BuyIn(name="Ann", points=1)),
        ("Bo", Fold(name="Cy")),
        ("Ann", e.Overrule(points={"Bo": -100, "Cy": -100})),
        ("Bo", e.Misdeal()),
    ]:
        assert not hub.seats[name].session.enter(event)
    assert session.table is table


def test_dealer_cannot_undo_the_hosts_entries():
    _, session, ann, _, _ = join_phones(create_night(Game.KYUTENHAN))
    session.enter(e.BuyIn(name="Bo", points=10))
    assert session.can_undo and "Undo" not in ann.labels


def test_phone_and_laptop_keep_their_own_partial_input_and_errors():
    _, session, ann, bo, cy = join_phones(create_night(Game.KYUTENHAN))
    Controls(session).press_key("3")
    cy.submit_amount(1)
    assert session.draft.digits == "3"
    session.enter(e.Ante(name="Bo", points=1), e.Deal())
    ann.tap("6")
    bo.tap("Stand")
    cy.tap("Stand")
    bo.submit_amount(11)
    assert (bo.page["notice"], session.notice, cy.page["notice"]) == ("Bo's bet is over the limit of 10", "", "")
    bo.submit_amount(1)
    cy.submit_amount(1)
    ann.tap("Draw a card")
    assert "Back" in ann.labels and session.draft == Draft()


def test_with_a_camera_the_dealer_gets_questions_and_no_keypad():
    _, session, ann, bo, _ = join_phones(create_night(Game.KYUTENHAN))
    session.enter(e.Ante(name="Bo", points=1), e.Deal())
    session.set_camera_active(True)
    assert ann.page["controls"]["keypad"] == []
    session.enter(Hit(name="Ann", piece="6S"))
    bo.submit_amount(4)
    ann.tap("Challenge Bo")
    session.referee.question = CONFIRMATION
    session.notify_listeners()
    assert ann.headline == str(CONFIRMATION) and "Later" in ann.labels
    assert "Correct" not in ann.labels and "Later" not in bo.labels


def test_seat_is_kept_across_connections_until_it_is_released():
    hub, _, _, bo, _ = join_phones(create_night(Game.KYUTENHAN))
    hub.remove_client(bo.client)
    stranger = FakePhone(hub, "Bo")
    assert not hub.is_connected("Bo") and stranger.page["isError"] and stranger.page["name"] == ""
    bo = FakePhone(hub, seat_token=bo.seat_token)
    assert bo.page["name"] == "Bo"
    late_tap = bo.create_tap(points=1)
    hub.release_seat("Bo")
    stranger.tap("Bo")
    bo.send(late_tap)
    assert (bo.page["name"], stranger.page["name"], hub.session.table.antes) == ("", "Bo", {})
    stranger.tap("I am not Bo")
    assert "Bo" not in hub.seats


def test_dice_and_auction_need_no_laptop():
    _, session, ann, bo, cy = join_phones(create_night(Game.TOPPAN))
    bo.tap("Bo rolled highest")
    late_tap = ann.create_tap(points=4000)
    cy.submit_amount(5000)
    ann.send(late_tap)
    assert ann.page["controls"]["amount"]["presets"] == [6000, 7000, 8000, 10_000, 15_000]
    assert not any("banks" in label for label in ann.labels + bo.labels)
    cy.tap("Cy banks 5,000")
    assert session.table.dealer == "Cy"


def test_each_phone_shows_its_own_payments_in_its_own_language():
    hub, session, ann, bo, _ = join_phones(create_night(Game.KYUTENHAN))
    japanese = FakePhone(hub, seat_token=bo.seat_token, language="ja")
    play_kyutenhan_hand(session.night)
    hub.close()
    assert get_rows(bo, 0, 0) == get_rows(bo, 2, 0) == [("Ann pays you", "3")]
    assert get_rows(ann, 2, 0) == [("You pay Bo", "3")]
    assert get_rows(japanese, 2, 0) == [("Ann から受け取る", "3")]
    assert "7" in bo.page["tabs"][0]["sections"][0]["rows"][0]["detail"]
    assert (bo.page["points"], bo.page["isClosed"], bo.labels) == ("53", True, [])


def test_tokens_are_in_no_page_and_no_stored_file(tmp_path):
    hub, session, *phones = join_phones(create_night(Game.KYUTENHAN, path=tmp_path / "night.db"))
    phones[1].submit_amount(1)
    session.enter(e.Deal(), Hit(name="Ann", piece="6S"), Bet(name="Bo", points=1), Challenge(name="Bo"))
    session.enter(Show(name="Bo", piece="7H"), e.Settle())
    session.night.close()
    data = b"".join(path.read_bytes() for path in tmp_path.iterdir()) + repr([p.pages for p in phones]).encode()
    assert b"device:Bo" in data
    assert not any(token.encode() in data for token in [hub.join_token, *(phone.seat_token for phone in phones)])


@pytest.mark.parametrize("game", Game)
def test_random_taps_are_legal_and_never_need_the_laptop(game):
    night, rng = Night(), random.Random(1)
    night.enter(e.Start(game=game), *(e.Join(name=name, points=10**6) for name in NAMES))
    _, session, *phones = join_phones(night)
    while session.table.hands_played < 20:
        taps = []
        for phone in phones:
            controls = phone.page["controls"]
            buttons = enumerate(controls["actions"] + controls["keypad"])
            taps += [(phone, phone.create_tap(button=index)) for index, button in buttons if button["isEnabled"]]
            if "amount" in controls and not session.table.auction.bidder:
                taps += [(phone, phone.create_tap(points=points)) for points in controls["amount"]["presets"]]
        assert taps, [phone.headline for phone in phones]
        phone, tap = rng.choice(taps)
        phone.send(tap)
        assert not phone.page["isError"], phone.page["notice"]


def test_ended_night_shows_whom_to_pay_in_each_game():
    _, session, ann, bo, _ = join_phones(create_night(Game.KYUTENHAN))
    play_kyutenhan_hand(session.night)
    session.enter(e.Start(game=Game.TOPPAN), e.MovePoints(payer="Bo", payee="Ann", points=500), e.End())
    assert bo.page["isFinal"] and (ann.labels, bo.labels) == (["I am not Ann"], ["I am not Bo"])
    session.enter(e.MarkPaid(repayment=Repayment(Game.KYUTENHAN, "Ann", "Bo", 3)))
    assert get_rows(bo, 2, 0) + get_rows(bo, 2, 1) == [("Ann pays you", "3"), ("You pay Ann", "500")]
    assert bo.page["tabs"][2]["sections"][0]["rows"][0]["detail"] == "✓ paid"


def test_claim_follows_a_renamed_person_and_not_a_name():
    hub, session, _, bo, _ = join_phones(create_night(Game.KYUTENHAN))
    session.enter(e.Rename(name="Bo", new_name="Bob"))
    session.enter(e.Join(name="Bo"))
    newcomer = FakePhone(hub, "Bo")
    session.undo()
    session.enter(e.Join(name="Di"))
    bo.submit_amount(2)
    assert (session.table.antes, newcomer.page["name"]) == ({"Bob": 2}, "")


def test_only_a_broke_player_can_buy_in():
    hub, session, _, bo, _ = join_phones(create_toppan_night())
    session.enter(e.Declare(name="Bo", points=100))
    bo.tap(bo.labels[1])
    assert session.table.get_points("Bo") > 100 and "amount" in bo.page["controls"]
    assert not hub.seats["Bo"].session.enter(e.BuyIn(name="Bo", points=1))

"""`simulate --no-video`, `settle` and `export` give consistent results."""

import re
from collections import Counter

import pytest

from assistant.night.hand_file import read_hand
from assistant.night.night import Night
from assistant.rules.game import Game
from assistant.rules.kyutenhan.value import evaluate_cards
from assistant.rules.notation import parse_pieces
from assistant.rules.payments import Bonus, Cap, Outcome
from assistant.simulate.bots import play_night

COMMON_CASES = {"buy_in", "join", "leave", "sit", "rules", "misdeal", "shuffle", Bonus.NATURAL}
CASES_BY_GAME = {
    Game.KYUTENHAN: {"bluff", Bonus.JACK_TEN, Outcome.DEALER_TEN, Outcome.TIE, Outcome.BOTH_BUST},
    Game.TOPPAN: {"bid", "exchange", "retire", Outcome.FOLD, Outcome.PUSH, Bonus.TOPPAN, Bonus.UNDER, Cap.BANK},
}


@pytest.mark.parametrize("game", Game)
def test_300_hands_agree_across_commands(run_cli, game, tmp_path):
    assert run_cli("simulate", "--game", game, "--seed", 1, "--rounds", 300, "--no-video", tmp_path).exit_status == 0
    paths = sorted((tmp_path / "hands").iterdir())
    expected_records, lines = [read_hand(path) for path in paths], run_cli("settle", "--json", *paths).json_lines
    [export] = run_cli("export", tmp_path / "night.db", "--format", "json").json_lines
    assert (len(paths), [hand["net"] for hand in export["hands"]]) == (300, [line["net"] for line in lines])

    points_by_name = Counter()
    for expected_record, line in zip(expected_records, lines, strict=True):
        points_by_name.update(
            {expected_record.dealer_name if name == "dealer" else name: points for name, points in line["net"].items()}
        )
    assert Counter(export["balances"]) == points_by_name
    for transfer in export["transfers"]:
        points_by_name.update({transfer["from"]: transfer["points"], transfer["to"]: -transfer["points"]})
    assert not any(points_by_name.values())

    with Night(tmp_path / "night.db", is_writable=False) as night:
        covered_cases = {event.kind for entry in night.iter_entries() for event in entry.events}
        for hand, expected_record in zip(night.get_hands(), expected_records, strict=True):
            for payment, player in zip(hand.settlement.payments, expected_record.players, strict=True):
                covered_cases |= {payment.outcome, *(part[0] for part in (*payment.factors, *payment.reductions))}
                if payment.outcome is Outcome.UNCHALLENGED and player.bet > 3:
                    covered_cases |= {"bluff"} if evaluate_cards(parse_pieces(game, player.hand)).is_bust else set()
    assert not (COMMON_CASES | CASES_BY_GAME[game]) - covered_cases


def test_exports_contain_no_hidden_card(run_cli, tmp_path):
    simulated_events = list(play_night(Game.KYUTENHAN, 4, 1, 12))
    shown = {
        event.piece
        for event in (simulated_event.event for simulated_event in simulated_events)
        if event.kind in ("hit", "show")
    }
    hidden_cards = set(simulated_events[-1].hidden.values()) - shown
    assert hidden_cards
    run_cli("simulate", "--game", "kyutenhan", "--seed", 4, "--rounds", 1, "--people", 12, "--no-video", tmp_path)
    for export_format in ("json", "csv", "html"):
        text = run_cli("export", tmp_path / "night.db", "--format", export_format).stdout.translate(
            str.maketrans("♠♥♦♣", "SHDC")
        )
        tokens = set(re.findall(r"\w+", text.partition("</svg>")[2] or text))
        assert shown <= tokens and not hidden_cards & tokens

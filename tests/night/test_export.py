import csv
import io
import json
from collections import Counter
from html.parser import HTMLParser

import pytest

from assistant.night import events as e
from assistant.night.export import ExportFormat, export_night
from assistant.night.night import Night
from assistant.rules.game import Game
from tests.night.builders import create_night, create_toppan_night, modify_record, play_kyutenhan_hand, play_toppan_hand

NAMES = ("山田 太郎", "=1+1", '<script>"x",\n{y}</script>', "＠all", "3/4")


class ParsedPage(HTMLParser):
    def __init__(self, data):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), set(), []
        self.feed(data.decode())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes |= dict(attributes).keys()

    def handle_data(self, text):
        self.texts.append(text)


@pytest.fixture
def night():
    """Each person wins 3 and loses 3. Then hand 1 is corrected, and hand 6 is void."""
    night = create_night(Game.KYUTENHAN, NAMES)
    first, *_ = [play_kyutenhan_hand(night) for _ in NAMES]
    night.enter(night.create_correction(1, modify_record(first, bet=9)), e.Void())
    return night


def test_json_has_balances_transfers_and_versions(night):
    export = json.loads(export_night(night, ExportFormat.JSON))
    assert export["balances"] == dict(zip(NAMES, [-7, 7, 0, 0, 0], strict=True))
    assert export["transfers"] == [{"from": "山田 太郎", "to": "=1+1", "points": 7}]
    first = export["hands"][0]
    assert (first["net"]["=1+1"], [old["net"]["=1+1"] for old in first["earlier_versions"]]) == (10, [3])
    assert (len(export["hands"]), export["void_hands"]) == (5, [6])


def test_csv_has_bom_and_escapes_formulas(night):
    data, points_by_name = export_night(night, ExportFormat.CSV), Counter()
    assert data.startswith(b"\xef\xbb\xbfhand,") and data.endswith(b"\r\n")
    for row in csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")):
        points_by_name[row["name"]] += int(row["points"])
    assert dict(points_by_name) == {"山田 太郎": -7, "'=1+1": 7, NAMES[2]: 0, "'＠all": 0, "'3/4": 0}


def test_html_is_self_contained_and_escapes_names(night):
    page = ParsedPage(export_night(night, ExportFormat.HTML))
    assert "polyline" in page.tags and not page.tags & {"script", "link", "img"}
    assert not page.attributes & {"src", "href"}
    assert {*NAMES, "7♥", "Hand 1 · Kyūtenhan · corrected", "Hand 6 · Kyūtenhan · Void hand"} <= {*page.texts}


def test_html_translates_bank_and_dora():
    night = create_toppan_night()
    play_toppan_hand(night, player_piece="0p", dealer_piece="2z")
    page = ParsedPage(
        export_night(night, ExportFormat.HTML, lambda text: {"Toppan": "とっぱん", "red": "赤"}.get(text, text))
    )
    assert {"Hand 1 · とっぱん · bank 4,000, dora indicator 7索", "赤5筒", "南"} <= {*page.texts}
    assert "5 beats the dealer's 0.5: 1,000 × 2 赤 = 2,000" in page.texts


def test_empty_night_exports():
    assert json.loads(export_night(Night(), ExportFormat.JSON))["hands"] == []
    assert "Everyone is even." in ParsedPage(export_night(Night(), ExportFormat.HTML)).texts

import json

import pytest

from assistant.night import events as e
from assistant.night.carving import carve_database, split_pages
from assistant.night.export import ExportFormat, export_night
from assistant.night.night import Night
from assistant.presentation.entry_formatting import format_entry_source
from assistant.presentation.forms import create_start_events
from assistant.presentation.session import Session
from assistant.rules.game import Game
from assistant.rules.house_rules import HouseRules


@pytest.mark.parametrize("device_name", ["Ben", "undo", "camera", "長" * 100])
def test_entry_stores_its_device(tmp_path, device_name):
    path = tmp_path / "night.db"
    with Night(path) as night:
        session = Session(night)
        session.enter(*create_start_events(Game.KYUTENHAN, ["Aki", "Ben", "Chie"], HouseRules(), None))
        with session.acting_as(device_name):
            session.enter(e.Ante(name="Ben", points=2))
        session.enter(e.Ante(name="Chie", points=1))
        with session.acting_as(device_name):
            session.undo()
        session.redo()
    with Night(path, is_writable=False) as night:
        assert [entry.device for entry in night.iter_entries()] == [None, device_name, None]
        assert [format_entry_source(entry) for entry in night.iter_entries()] == ["", device_name, ""]
        assert night.table.antes == {"Ben": 2, "Chie": 1}
        undos = json.loads(export_night(night, ExportFormat.JSON))["undos"]
        assert [(undo["kind"], undo["device"]) for undo in undos] == [("undo", device_name), ("redo", None)]
    assert len(set(carve_database(split_pages(path.read_bytes())))) == 5

"""Switching phones on and off in the window. The list of LAN addresses is replaced with loopback."""

import socket
import subprocess
import sys
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from cv2 import QRCodeDetector
from numpy import asarray
from PIL.ImageQt import fromqpixmap
from PySide6.QtNetwork import QHostAddress, QNetworkInterface

from assistant.ui import phones as phones_module
from assistant.ui.jobs import wait_for_device_release
from assistant.ui.phones import list_lan_addresses
from tests.remote.phones import FakePhone


@pytest.fixture
def open_phones(driver, qtbot, monkeypatch):
    def open_dialog(addresses):
        monkeypatch.setattr(phones_module, "list_lan_addresses", lambda: dict.fromkeys(addresses, "Wi-Fi"))
        driver.click_action("● Phones" if driver.window.phones else "Phones")
        dialog = driver.dialog
        qtbot.waitUntil(lambda: bool(dialog.url_label.text() or dialog.error_label.text()), timeout=20_000)
        return dialog

    driver.start_night()
    return open_dialog


def read_qr_code(widget):
    return QRCodeDetector().detectAndDecode(asarray(fromqpixmap(widget.grab()).convert("L")))[0]


def is_listening(url):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", urlsplit(url).port)) == 0


def test_qr_code_in_dialog_and_on_tv_is_the_join_url(driver, open_phones):
    assert driver.window.phones is None
    dialog = open_phones(["127.0.0.1"])
    phones = driver.window.phones
    assert read_qr_code(dialog.qr_label) == phones.server.join_url
    dialog.reject()
    driver.window.toggle_spectator_window()
    tv = driver.window.spectator_window
    tv.showNormal()
    tv.resize(1366, 768)
    assert read_qr_code(tv) == phones.server.join_url
    for name in driver.seats:
        FakePhone(phones.hub, name)
    assert read_qr_code(tv) == ""


def test_host_releases_a_seat_and_revokes_all(driver, open_phones):
    dialog = open_phones(["127.0.0.1"])
    hub, url = driver.window.phones.hub, dialog.url_label.text()
    aki, ben = FakePhone(hub, "Aki"), FakePhone(hub, "Ben")
    hub.remove_client(ben.client)
    statuses = [dialog.seat_list.topLevelItem(index).text(1) for index in range(3)]
    assert statuses == ["Connected", "Asleep or out of range", "—"]
    driver.click_button("Release the seat")
    assert (aki.page["name"], list(hub.seats)) == ("", ["Ben"])
    driver.click_button("Revoke all")
    assert hub.seats == {} and read_qr_code(dialog.qr_label) == dialog.url_label.text() != url


@pytest.mark.parametrize("is_night_closed", [False, True])
def test_server_stops_when_switched_off_or_with_the_night(driver, open_phones, is_night_closed):
    dialog = open_phones(["127.0.0.1"])
    url, phone = dialog.url_label.text(), FakePhone(driver.window.phones.hub, "Aki")
    dialog.reject()
    assert is_listening(url) and open_phones(["127.0.0.1"]).url_label.text() == url
    if is_night_closed:
        driver.dialog.reject()
        driver.window.show_start_page()
    else:
        driver.click_button("Switch phones off")
    wait_for_device_release()
    assert not is_listening(url)
    assert driver.window.phones is None and phone.page["isClosed"]


def test_without_a_network_the_dialog_says_what_to_do(driver, open_phones):
    assert "connect it to Wi-Fi" in open_phones([]).error_label.text()
    assert driver.window.phones is None


def test_only_private_addresses_are_listed_with_wifi_first(monkeypatch):
    flags, types = QNetworkInterface.InterfaceFlag, QNetworkInterface.InterfaceType

    def create_interface(interface_type, interface_flags, *addresses):
        return SimpleNamespace(
            type=lambda: interface_type,
            flags=lambda: interface_flags,
            humanReadableName=lambda: interface_type.name,
            addressEntries=lambda: [SimpleNamespace(ip=lambda text=text: QHostAddress(text)) for text in addresses],
        )

    interfaces = [
        create_interface(types.Loopback, flags.IsRunning | flags.IsLoopBack, "127.0.0.1"),
        create_interface(types.Virtual, flags.IsRunning | flags.IsPointToPoint, "10.8.0.2"),
        create_interface(types.Ethernet, flags.IsUp, "172.17.0.1"),
        create_interface(types.Ethernet, flags.IsRunning, "1.2.3.4", "169.254.1.2", "10.0.0.2"),
        create_interface(types.Wifi, flags.IsRunning, "fe80::1", "192.168.1.20"),
    ]
    fake_class = SimpleNamespace(InterfaceFlag=flags, InterfaceType=types, allInterfaces=lambda: interfaces)
    monkeypatch.setattr(phones_module, "QNetworkInterface", fake_class)
    assert list(list_lan_addresses().items()) == [("192.168.1.20", "Wifi"), ("10.0.0.2", "Ethernet")]


def test_window_opens_without_importing_the_server():
    code = "import sys, assistant.ui.app, assistant.cli.demo; assert not {'aiohttp', 'segno'} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", code], check=True)

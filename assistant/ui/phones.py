"""Runs the phone server for a session. Importing this module loads aiohttp, which is slow."""

from ipaddress import IPv4Address

import segno
from PySide6.QtGui import QImage
from PySide6.QtNetwork import QAbstractSocket, QNetworkInterface

from assistant.errors import InputError
from assistant.presentation.phone_session import PhoneSession
from assistant.presentation.session import Session
from assistant.remote.hub import Hub, PhoneSessionFactory
from assistant.remote.server import Server
from assistant.ui.jobs import post_to_gui_thread, release_in_background


def list_lan_addresses() -> dict[str, str]:
    """Return this computer's private IPv4 addresses, Wi-Fi first, with their interface names. Sends no packet."""
    flags, types = QNetworkInterface.InterfaceFlag, QNetworkInterface.InterfaceType
    interfaces = sorted(
        (
            interface
            for interface in QNetworkInterface.allInterfaces()
            if interface.flags() & flags.IsRunning and not interface.flags() & (flags.IsLoopBack | flags.IsPointToPoint)
        ),
        key=lambda interface: (interface.type() != types.Wifi, interface.type() != types.Ethernet),
    )
    return {
        str(address): interface.humanReadableName()
        for interface in interfaces
        for entry in interface.addressEntries()
        if entry.ip().protocol() == QAbstractSocket.NetworkLayerProtocol.IPv4Protocol
        and not (address := IPv4Address(entry.ip().toString())).is_global
        and not address.is_link_local
    }


class Phones:
    """Serves `session` on `address`, or on the first LAN address if it is None, until `stop`."""

    def __init__(
        self, session: Session, address: str | None = None, create_phone_session: PhoneSessionFactory = PhoneSession
    ) -> None:
        if not (address := address or next(iter(list_lan_addresses()), None)):
            raise InputError("this laptop is on no private network; connect it to Wi-Fi or to a phone's hotspot")
        self.hub = Hub(session, create_phone_session)
        try:
            self.server = Server(self.hub, address, post_to_gui_thread)
        except InputError:
            self.hub.close()
            raise
        self.qr_code = _create_qr_code(self.server.join_url)

    @property
    def has_free_seat(self) -> bool:
        return any(person.name not in self.hub.seats for person in self.hub.session.table.seated_people)

    def revoke_all(self) -> None:
        self.hub.revoke_all()
        self.server.disconnect_all()
        self.qr_code = _create_qr_code(self.server.join_url)
        self.hub.session.notify_listeners()

    def change_address(self, address: str | None) -> None:
        """A browser keeps its seat token for one address only, so every seat is released."""
        if address and address != self.server.address:
            previous_server, self.server = self.server, Server(self.hub, address, post_to_gui_thread)
            release_in_background(previous_server.stop)
            self.revoke_all()

    def stop(self) -> None:
        self.hub.close()
        release_in_background(self.server.stop)


def _create_qr_code(url: str) -> QImage:
    """Return one pixel per module, with the quiet zone. Scale it without smoothing."""
    rows = [bytes(0 if is_dark else 255 for is_dark in row) for row in segno.make_qr(url).matrix_iter(border=4)]
    return QImage(b"".join(rows), len(rows), len(rows), len(rows), QImage.Format.Format_Grayscale8).copy()

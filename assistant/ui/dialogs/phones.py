"""Switching phones on and off: the QR code, each seat's phone, and what to do when one cannot connect."""

from importlib import import_module

from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QWidget

from assistant.presentation.error_messages import format_error
from assistant.presentation.i18n import tr
from assistant.presentation.session import Session
from assistant.ui.jobs import Job
from assistant.ui.protocols import WindowController
from assistant.ui.theme import scale_px
from assistant.ui.widgets import (
    Button,
    Dialog,
    TableList,
    create_column,
    create_combo_box,
    create_label,
    create_row,
    show_errors_in,
)

QR_CODE_SIZE_PX = 340


class PhonesDialog(Dialog):
    """Opening it switches phones on. Closing it leaves them on."""

    def __init__(self, parent: QWidget, window: WindowController, session: Session) -> None:
        super().__init__(parent, tr("Phones"), 1040, 660)
        self._window, self._session = window, session
        self.qr_label, self.url_label = create_label(), create_label(role="secondary")
        self.qr_label.setFixedSize(scale_px(QR_CODE_SIZE_PX), scale_px(QR_CODE_SIZE_PX))
        self.qr_label.setAccessibleName(tr("Scan to join"))
        self.url_label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.url_label.setFixedWidth(self.qr_label.width())
        self.network_box = create_combo_box(tr("Network"), {})
        self.network_box.activated.connect(lambda: self._start_phones(self.network_box.currentData()))
        self.seat_list = TableList(tr("People"), [tr("Name"), tr("Phone")], stretch_columns=(0, 1))
        instructions = tr("Each player scans the code with the phone's camera, and taps their name.")
        troubleshooting = tr(
            "If a phone cannot connect: put it on this laptop's Wi-Fi, turn off its VPN, and allow this program in the "
            "laptop's firewall. Guest Wi-Fi often keeps devices apart: then connect the laptop and the phones to one "
            "phone's hotspot."
        )
        warning = tr("The traffic stays on this network, and is not encrypted. Use a network that you trust.")
        seat_column = create_column(
            create_label(instructions, "emphasis"),
            self.seat_list,
            create_row(
                Button(tr("Release the seat"), self._release_seat), Button(tr("Revoke all"), self._revoke_all), None
            ),
            create_label(troubleshooting),
            create_label(warning, "secondary"),
        )
        self.set_content(
            create_row(create_column(self.qr_label, self.url_label, self.network_box, None), seat_column),
            Button(tr("Switch phones off"), self._stop_phones),
        )
        self._job = Job(
            lambda: [import_module(name) for name in ("assistant.remote.server", "segno")],
            self._finish_loading,
            lambda error: self.error_label.setText(format_error(error)),
        )
        session.listeners.append(self._refresh)
        self._refresh()

    def done(self, result: int) -> None:
        self._job.cancel()
        self._session.listeners[:] = [listener for listener in self._session.listeners if listener != self._refresh]
        super().done(result)

    def _finish_loading(self, _: object) -> None:
        from assistant.ui.phones import list_lan_addresses

        for address, interface_name in list_lan_addresses().items():
            self.network_box.addItem(f"{interface_name} · {address}", address)
        self._start_phones(self._window.phones.server.address if self._window.phones else None)

    def _start_phones(self, address: str | None) -> None:
        from assistant.ui.phones import Phones

        with show_errors_in(self.error_label):
            if phones := self._window.phones:
                phones.change_address(address)
            else:
                self._window.set_phones(Phones(self._session, address))
        self._refresh()

    def _stop_phones(self) -> None:
        self._window.set_phones(None)
        self.reject()

    def _release_seat(self) -> None:
        if self._window.phones and (item := self.seat_list.currentItem()):
            self._window.phones.hub.release_seat(item.text(0))

    def _revoke_all(self) -> None:
        if self._window.phones:
            self._window.phones.revoke_all()

    def _refresh(self) -> None:
        self.network_box.setVisible(self.network_box.count() > 1)
        if not (phones := self._window.phones):
            return
        self.qr_label.setPixmap(QPixmap.fromImage(phones.qr_code.scaled(self.qr_label.size())))
        self.url_label.setText(phones.server.join_url)
        self.network_box.setCurrentIndex(self.network_box.findData(phones.server.address))
        claimed_names = phones.hub.seats.keys()
        rows = [
            (person.name, tr("Connected") if phones.hub.is_connected(person.name) else tr("Asleep or out of range"))
            if person.name in claimed_names
            else (person.name, "—")
            for person in self._session.table.people
            if person.seat or person.name in claimed_names
        ]
        self.seat_list.set_rows(rows, max(0, self.seat_list.selected_index))

"""The phones of `phone_latency`, in their own process: `python -m ... JOIN_URL PHONE_COUNT TAP_COUNT`.

Prints the start and end of each tap that made an entry, on the system-wide clock of `time.perf_counter`.
"""

import asyncio
import json
import random
import secrets
import sys
import time
from collections.abc import Callable
from typing import Any

from aiohttp import ClientSession, ClientWebSocketResponse
from yarl import URL

TAP_INTERVAL_SECONDS, REPLY_TIMEOUT_SECONDS = 0.08, 10


class _Phone:
    def __init__(self, websocket: ClientWebSocketResponse) -> None:
        self.websocket, self.page = websocket, dict[str, Any]()

    @property
    def log(self) -> object:
        return self.page["tabs"][0]["sections"][-1]

    async def receive_until(self, predicate: Callable[[], bool]) -> None:
        while not predicate():
            self.page = await self.websocket.receive_json(timeout=REPLY_TIMEOUT_SECONDS) or self.page

    async def tap(self, **fields: int) -> None:
        tap_id = secrets.token_hex()
        await self.websocket.send_json({"type": "tap", "id": tap_id, "state": self.page["state"], **fields})
        await self.receive_until(lambda: self.page["tapId"] == tap_id)

    def list_taps(self) -> list[dict[str, int]]:
        """Return the taps that advance the game."""
        controls = self.page["controls"] if self.page["name"] else {"actions": [], "keypad": []}
        buttons = list(enumerate(controls["actions"] + controls["keypad"]))
        primary_taps = [{"button": index} for index, button in buttons if button["isPrimary"]]
        taps = [{"button": index} for index, button in buttons if button["isEnabled"]]
        if amount := controls.get("amount"):
            return [{"points": amount["value"]}, *([] if controls["headline"] else taps)]  # never sit out or fold
        return taps + primary_taps * 10


async def _play(join_url: URL, phone_count: int, tap_count: int) -> list[tuple[float, float]]:
    rng, intervals = random.Random(1), list[tuple[float, float]]()
    async with ClientSession() as http:
        phones = []
        for index in range(phone_count):
            phone = _Phone(await http.ws_connect(join_url / "socket", origin=str(join_url.origin())))
            await phone.websocket.send_json({"type": "hello", "language": "en", "seat_token": secrets.token_hex(16)})
            phone.page = await phone.websocket.receive_json()
            if index < len(phone.page["controls"]["actions"]):
                await phone.tap(button=index)
            phones.append(phone)
        while len(intervals) < tap_count:
            taps = [(phone, fields) for phone in phones for fields in phone.list_taps()]
            # Random tiles can make a hand that breaks a rule. The dealer's last button is then Misdeal.
            dealer = max(phones, key=lambda phone: len(phone.page["controls"]["tools"]))
            phone, fields = rng.choice(taps or [(dealer, {"button": len(dealer.page["controls"]["tools"]) - 1})])
            previous_log, start_time = phone.log, time.perf_counter()
            await phone.tap(**fields)
            if (log := phone.log) != previous_log:
                for other in phones:
                    await other.receive_until(lambda other=other, log=log: other.log == log)  # type: ignore[misc]
                intervals.append((start_time, time.perf_counter()))
            await asyncio.sleep(TAP_INTERVAL_SECONDS)
    return intervals


if __name__ == "__main__":
    print(json.dumps(asyncio.run(_play(URL(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])))))

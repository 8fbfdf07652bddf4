"""The checks and limits of the server, on loopback."""

import asyncio
import functools
import logging
import secrets

import pytest
from aiohttp import ClientConnectionError, ClientSession, WSMsgType, WSServerHandshakeError
from yarl import URL

from assistant.errors import InputError
from assistant.presentation.session import Session
from assistant.remote import server as server_module
from assistant.remote.hub import Hub
from assistant.remote.server import Server
from assistant.rules.game import Game
from tests.night.builders import create_night


class RunningServer:
    def __init__(self, http):
        self.http, self.hub = http, Hub(Session(create_night(Game.KYUTENHAN)))
        self.server = Server(self.hub, "127.0.0.1", asyncio.get_running_loop().call_soon_threadsafe, port=0)
        self.url = URL(self.server.join_url)

    async def get_status(self, url, **headers):
        async with self.http.get(url, headers=headers) as response:
            return response.status

    async def connect(self):
        websocket = await self.http.ws_connect(self.url / "socket", origin=str(self.url.origin()))
        await websocket.send_json({"type": "hello", "language": "en", "seat_token": secrets.token_hex(16)})
        return websocket, await websocket.receive_json()


def with_server(test):
    """Run the coroutine function `test` with a `RunningServer` in place of the fixture `running`."""

    async def run_test(fixtures):
        async with ClientSession() as http:
            running = RunningServer(http)
            try:
                await asyncio.wait_for(test(**fixtures | {"running": running}), 30)
            finally:
                await asyncio.to_thread(running.server.stop)

    return functools.wraps(test)(lambda **fixtures: asyncio.run(run_test(fixtures)))


@pytest.fixture
def running():
    """A placeholder; see `with_server`."""


async def wait_until_closed(websocket):
    while (await websocket.receive()).type is WSMsgType.TEXT:
        pass


@with_server
async def test_nothing_is_served_without_the_token(running):
    for path in ("", "app.js", "style.css", "10H.svg", "back-tiles.svg"):
        async with running.http.get(running.url / path) as response:
            assert response.status == 200
            assert response.headers["Content-Security-Policy"].startswith("default-src 'none'; script-src 'self';")
        for prefix in ("/", "/wrong/", "/あ/", running.url.path[:-2] + "/"):
            assert await running.get_status(running.url.with_path(prefix + path)) == 403
    assert await running.get_status(running.url / "server.py") == 404


@with_server
async def test_other_hosts_and_origins_are_refused(running):
    assert await running.get_status(running.url, Host=f"other.test:{running.url.port}") == 403
    assert await running.get_status(running.url, Origin="http://other.test") == 403
    for origin in ("http://other.test", "null", None):
        with pytest.raises(WSServerHandshakeError, match="403"):
            await running.http.ws_connect(running.url / "socket", origin=origin)


@pytest.mark.parametrize(
    "text",
    [
        "not JSON",
        '{"type": "tap", "id": "1", "state": "", "points": -1}',
        '{"type": "tap", "id": "1", "state": "", "points": 1, "name": "Bo"}',
        '{"type": "hello", "language": "en", "seat_token": ""}',
        '{"type": "tap", "id": "1", "state": ""}' + " " * server_module.MAX_MESSAGE_BYTES,
    ],
    ids=range(5),
)
@with_server
async def test_invalid_message_closes_only_its_connection(running, text):
    (websocket, _), (other, page) = await running.connect(), await running.connect()
    await websocket.send_str(text)
    assert (await websocket.receive()).type is WSMsgType.CLOSE
    await other.send_json({"type": "tap", "id": "1", "state": page["state"], "button": 1})
    assert (await other.receive_json())["name"] == "Bo"


@with_server
async def test_rates_are_limited(running, monkeypatch):
    monkeypatch.setattr(server_module, "monotonic", lambda: 1)
    monkeypatch.setattr(server_module, "MAX_REQUESTS_PER_SECOND", 3)
    websocket, _ = await running.connect()
    for _ in range(server_module.MAX_MESSAGES_PER_SECOND):
        await websocket.send_json({"type": "tap", "id": "1", "state": ""})
    await wait_until_closed(websocket)
    assert [await running.get_status(running.url) for _ in range(3)] == [200, 200, 429]
    monkeypatch.setattr(server_module, "monotonic", lambda: 2)
    assert await running.get_status(running.url) == 200


@with_server
async def test_connections_are_limited(running, monkeypatch):
    monkeypatch.setattr(server_module, "MAX_WEBSOCKET_COUNT", 2)
    connections = [await running.connect() for _ in range(2)]
    with pytest.raises(WSServerHandshakeError, match="503"):
        await running.connect()
    monkeypatch.setattr(server_module, "MAX_CONNECTION_COUNT", len(connections))
    with pytest.raises(ClientConnectionError):
        await running.get_status(running.url)


@with_server
async def test_revoking_closes_connections_and_invalidates_the_url(running):
    websocket, page = await running.connect()
    running.hub.revoke_all()
    await websocket.send_json({"type": "tap", "id": "1", "state": page["state"], "button": 1})
    running.server.disconnect_all()
    await wait_until_closed(websocket)
    assert running.hub.seats == {}
    assert [await running.get_status(url) for url in (running.url, running.server.join_url)] == [403, 200]


@with_server
async def test_stop_delivers_the_last_page_and_closes_the_port(running):
    websocket, _ = await running.connect()
    running.hub.close()
    await asyncio.to_thread(running.server.stop)
    assert (await websocket.receive_json())["isClosed"]
    with pytest.raises(ClientConnectionError):
        await running.get_status(running.url)


@with_server
async def test_malformed_request_does_not_log_the_token(running, caplog, capfd):
    caplog.set_level(logging.DEBUG)
    reader, writer = await asyncio.open_connection("127.0.0.1", running.url.port)
    writer.write(f"GET {running.url.path} x HTTP/1.1\r\n\r\n".encode())
    assert b" 400 " in await reader.read()
    writer.close()
    assert await running.get_status(running.url) == 200
    assert running.hub.join_token not in caplog.text + "".join(capfd.readouterr())


@pytest.mark.parametrize("address", ["", "0.0.0.0", "laptop", "::1"])
def test_address_must_be_one_ipv4_address(address):
    with pytest.raises(InputError, match="not an IPv4 address of this computer"):
        Server(Hub(Session(create_night(Game.KYUTENHAN))), address, print)

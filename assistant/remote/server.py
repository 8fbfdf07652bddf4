"""The HTTP and WebSocket server, on its own thread. It checks and limits requests, and forwards messages to the hub."""

import asyncio
import logging
import secrets
import socket
import threading
from collections import Counter
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import partial
from ipaddress import IPv4Address
from pathlib import Path
from time import monotonic

from aiohttp import WSCloseCode, WSMsgType, web
from pydantic import ValidationError

from assistant.errors import InputError
from assistant.presentation.i18n import tr
from assistant.remote.hub import Client, Hub
from assistant.remote.messages import MESSAGE_ADAPTER, Hello, Tap
from assistant.remote.piece_images import IMAGE_NAMES, render_piece_svg

DEFAULT_PORT = 9105
MAX_MESSAGE_BYTES = 1024
MAX_MESSAGES_PER_SECOND = 40  # for each WebSocket
MAX_REQUESTS_PER_SECOND = 1000  # for each address; loading a page takes up to 60
MAX_WEBSOCKET_COUNT = 48
MAX_CONNECTION_COUNT = 192  # macOS allows a process 256 open files
IDLE_TIMEOUT_SECONDS, KEEPALIVE_SECONDS, SHUTDOWN_TIMEOUT_SECONDS = 5.0, 4.0, 0.5
_STATIC_DIRECTORY = Path(__file__).parent / "static"
_STATIC_FILES = {
    "": ("index.html", "text/html"),
    "app.js": ("app.js", "text/javascript"),
    "style.css": ("style.css", "text/css"),
}
# Outside the logging hierarchy and silent, because aiohttp quotes malformed requests, which can contain the token.
_SILENT_LOGGER = logging.Logger("phones", logging.CRITICAL + 1)


class Server:
    """Listens on `address` until `stop`. `post` queues a call for the thread that owns `hub`."""

    def __init__(self, hub: Hub, address: str, post: Callable[[Callable[[], None]], None], port: int = DEFAULT_PORT):
        self._hub, self._post = hub, post
        self._listener = _create_listener(address, port)
        self.address, self._host = address, "{}:{}".format(*self._listener.getsockname())
        self._outboxes: dict[web.WebSocketResponse, asyncio.Queue[str]] = {}
        self._rate_counts: Counter[Hashable] = Counter()
        self._rate_second = 0
        self._loop, self._stop_event, self._hub_lock = asyncio.new_event_loop(), asyncio.Event(), asyncio.Lock()
        self._thread = threading.Thread(target=self._run, name="phones", daemon=True)
        self._thread.start()

    @property
    def join_url(self) -> str:
        return f"http://{self._host}/{self._hub.join_token}/"

    def disconnect_all(self) -> None:
        self._call_soon(self._close_outboxes)

    def stop(self) -> None:
        """Deliver the queued pages and close every connection. Blocks for about `SHUTDOWN_TIMEOUT_SECONDS` at most."""
        self._call_soon(self._stop_event.set)
        self._thread.join(4 * SHUTDOWN_TIMEOUT_SECONDS)

    def _call_soon(self, callback: Callable[[], object]) -> None:
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(callback)

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve())

    async def _serve(self) -> None:
        http_server = web.Server(
            self._handle_request, access_log=None, logger=_SILENT_LOGGER, keepalive_timeout=IDLE_TIMEOUT_SECONDS
        )

        def create_protocol() -> asyncio.Protocol:
            return http_server() if len(http_server.connections) < MAX_CONNECTION_COUNT else _RefusingProtocol()

        tcp_server = await self._loop.create_server(create_protocol, sock=self._listener)
        await self._stop_event.wait()
        tcp_server.close()
        self._close_outboxes()
        with suppress(TimeoutError):
            async with asyncio.timeout(SHUTDOWN_TIMEOUT_SECONDS):
                while self._outboxes:
                    await asyncio.sleep(0.01)
        tcp_server.abort_clients()
        await asyncio.sleep(0)

    def _close_outboxes(self) -> None:
        for outbox in self._outboxes.values():
            outbox.shutdown()

    def _is_over_rate(self, key: Hashable, max_per_second: int) -> bool:
        if (second := int(monotonic())) != self._rate_second:
            self._rate_second, self._rate_counts = second, Counter()
        self._rate_counts[key] += 1
        return self._rate_counts[key] > max_per_second

    async def _handle_request(self, request: web.BaseRequest) -> web.StreamResponse:
        token, separator, path = request.path[1:].partition("/")
        origin, own_origin = request.headers.get("Origin"), f"http://{self._host}"
        if self._is_over_rate(request.remote, MAX_REQUESTS_PER_SECOND):
            return self._create_error_response(429)
        if request.headers.get("Host") != self._host or origin not in (None, own_origin):
            return self._create_error_response(403)
        if not secrets.compare_digest(token.encode(errors="replace"), self._hub.join_token.encode()) or not separator:
            return self._create_error_response(403, tr("This link no longer works. Scan the QR code again."))
        if request.method != "GET":
            return self._create_error_response(405)
        if path == "socket":
            if origin != own_origin:
                return self._create_error_response(403)
            if len(self._outboxes) >= MAX_WEBSOCKET_COUNT:
                return self._create_error_response(503)
            return await self._handle_websocket(request, token)
        if path in _STATIC_FILES:
            file_name, content_type = _STATIC_FILES[path]
            return self._create_response((_STATIC_DIRECTORY / file_name).read_bytes(), content_type)
        if (image_name := path.removesuffix(".svg")) in IMAGE_NAMES:
            return self._create_response(render_piece_svg(image_name), "image/svg+xml", "private, max-age=86400")
        return self._create_error_response(404)

    def _create_response(self, body: bytes, content_type: str, cache_control: str = "no-store") -> web.Response:
        headers = {
            "Content-Security-Policy": (
                f"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
                f"connect-src 'self' ws://{self._host}; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
                "require-trusted-types-for 'script'"
            ),
            "Cache-Control": cache_control,
            "Referrer-Policy": "no-referrer",
            "X-Content-Type-Options": "nosniff",
        }
        return web.Response(body=body, content_type=content_type, charset="utf-8", headers=headers)

    def _create_error_response(self, status: int, text: str = "") -> web.Response:
        response = self._create_response(text.encode(), "text/plain")
        response.set_status(status)
        response.force_close()
        return response

    async def _handle_websocket(self, request: web.BaseRequest, join_token: str) -> web.WebSocketResponse:
        websocket = web.WebSocketResponse(
            max_msg_size=MAX_MESSAGE_BYTES, heartbeat=10, compress=False, timeout=SHUTDOWN_TIMEOUT_SECONDS
        )
        outbox = self._outboxes[websocket] = asyncio.Queue()
        client = Client(join_token, lambda page: self._call_soon(partial(_replace_queued_page, outbox, page)))
        try:
            await websocket.prepare(request)
            sender = asyncio.create_task(_send_pages(websocket, outbox))
            async for frame in websocket:
                message = _parse_message(frame.data) if frame.type is WSMsgType.TEXT else None
                if not message or self._is_over_rate(websocket, MAX_MESSAGES_PER_SECOND):
                    await websocket.close(code=WSCloseCode.POLICY_VIOLATION)
                    break
                await self._call_hub(partial(self._hub.handle_message, client, message))
        finally:
            self._outboxes.pop(websocket).shutdown(immediate=True)
        await self._call_hub(partial(self._hub.remove_client, client))
        await sender
        return websocket

    async def _call_hub(self, callback: Callable[[], None]) -> None:
        """Post one call at a time, so that the hub's thread handles its other events between any two."""
        done = asyncio.Event()

        def run_callback() -> None:
            try:
                callback()
            finally:
                self._call_soon(done.set)

        async with self._hub_lock:
            self._post(run_callback)
            await done.wait()


class _RefusingProtocol(asyncio.Protocol):
    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        transport.close()


def _create_listener(address: str, port: int) -> socket.socket:
    """Bind `port`, which a firewall rule can name, or any free port if it is in use."""
    try:
        if IPv4Address(address).is_unspecified:
            raise ValueError
        with suppress(OSError):
            return socket.create_server((address, port))
        return socket.create_server((address, 0))
    except (ValueError, OSError) as error:
        raise InputError("{address}: not an IPv4 address of this computer", address=address) from error


def _parse_message(text: str) -> Hello | Tap | None:
    with suppress(ValidationError):
        return MESSAGE_ADAPTER.validate_json(text)
    return None


def _replace_queued_page(outbox: asyncio.Queue[str], page: str) -> None:
    """Each page is complete, so a slow phone gets only the newest, and its queue never grows."""
    with suppress(asyncio.QueueShutDown):
        outbox.put_nowait(page)
        while outbox.qsize() > 1:
            outbox.get_nowait()


async def _send_pages(websocket: web.WebSocketResponse, outbox: asyncio.Queue[str]) -> None:
    """Send `null` when idle: a page cannot observe pings, and needs to detect a dead connection."""
    with suppress(asyncio.QueueShutDown, ConnectionError):
        while True:
            try:
                page = await asyncio.wait_for(outbox.get(), KEEPALIVE_SECONDS)
            except TimeoutError:
                page = "null"
            await websocket.send_str(page)
    await websocket.close()

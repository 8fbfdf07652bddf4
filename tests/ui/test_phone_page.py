"""The phone page in headless Chromium, on loopback. Set PHONE_SCREENSHOTS to a directory to save screenshots."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from assistant.night import events as e
from assistant.night.night import Night
from assistant.presentation.entry_formatting import format_entry
from assistant.presentation.session import Session
from assistant.rules.game import Game
from assistant.simulate.bots import play_night
from assistant.ui.jobs import post_to_gui_thread
from assistant.ui.phones import Phones
from tests.night.builders import create_night, play_kyutenhan_hand
from tests.remote.phones import enter_event

BROWSER_PATH = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
TIMEOUT_MS = 90_000
SKIP_DOUBLE_TAP_DELAY = "{ const set = setTimeout; window.setTimeout = (call, ms) => set(call, ms < 500 ? 0 : ms) }"
pytestmark = pytest.mark.skipif(not BROWSER_PATH, reason="needs chromium or google-chrome on PATH")


class BrowserPhone:
    def __init__(self, browser, url, name=None, locale="en-US", init_script=""):
        context = browser.new_context(
            viewport={"width": 360, "height": 640}, is_mobile=True, has_touch=True, locale=locale
        )
        context.set_default_timeout(TIMEOUT_MS)
        context.add_init_script(init_script or ";")
        self.page, self.errors = context.new_page(), []
        self.page.on("pageerror", lambda error: self.errors.append(error))
        self.page.on("console", lambda message: self.errors.append(message.text))
        self.page.goto(url)
        if name:
            self.tap(name)

    @property
    def headline(self):
        return self.page.locator("h1").inner_text()

    @property
    def labels(self):
        script = "buttons => buttons.map(button => button.querySelector('img')?.alt ?? button.textContent)"
        return self.page.locator("#controls button:not([disabled])").evaluate_all(script)

    def tap(self, label):
        self._tap_button(self.page.locator("#controls").get_by_role("button", name=label, exact=True))

    def submit_amount(self, points):
        if (preset := self.page.locator(".presets").get_by_text(f"{points:,}", exact=True)).count():
            preset.tap()
        else:
            self.page.locator("input").fill(str(points))
        self._tap_button(self.page.locator(".stepper + .actions .primary"))

    def _tap_button(self, button):
        """Every button must be a thumb's size, and on screen without scrolling."""
        box = button.bounding_box()
        assert min(box["width"], box["height"]) >= 44
        assert box["x"] + box["width"] <= 360 and box["y"] + box["height"] <= 640
        button.tap()
        expect(self.page.locator("#controls")).not_to_have_attribute("disabled", "")

    def save_screenshot(self, name):
        if directory := os.environ.get("PHONE_SCREENSHOTS"):
            Path(directory, f"{name}.png").write_bytes(self.page.screenshot())


def call_on_gui_thread(callback, *arguments):
    future = Future()
    post_to_gui_thread(lambda: future.set_result(callback(*arguments)))
    return future.result(TIMEOUT_MS / 1000)


@pytest.fixture(scope="module")
def browser_thread():
    """Playwright's calls block, so they run on one other thread while the GUI thread serves them."""
    with ThreadPoolExecutor(1) as executor:
        playwright = executor.submit(lambda: sync_playwright().start()).result()
        expect.set_options(timeout=TIMEOUT_MS)
        arguments = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        browser = executor.submit(playwright.chromium.launch, executable_path=BROWSER_PATH, args=arguments).result()
        yield executor, browser
        executor.submit(browser.close).result()
        executor.submit(playwright.stop).result()


@pytest.fixture
def run_in_browser(browser_thread, qtbot):
    executor, browser = browser_thread

    def run_scenario(scenario):
        future = executor.submit(scenario, browser)
        qtbot.waitUntil(future.done, timeout=280_000)
        future.result()

    yield run_scenario
    executor.submit(lambda: [context.close() for context in browser.contexts]).result()


@pytest.fixture
def serve_night(driver):
    def start_phones(night):
        driver.window.attach_session(Session(night))
        driver.window.set_phones(Phones(driver.session, "127.0.0.1"))
        return driver.window.phones

    return start_phones


@pytest.mark.parametrize(("game", "seed"), [(Game.KYUTENHAN, 3), (Game.TOPPAN, 4)])
def test_whole_hands_are_played_on_phones(driver, serve_night, run_in_browser, game, seed):
    url, session, simulated_events = (
        serve_night(Night()).server.join_url,
        driver.session,
        [*play_night(game, seed, 2, 4)],
    )

    def scenario(browser):
        phones, laptop_kinds = {}, set()
        for index, simulated in enumerate(simulated_events):
            for phone in phones.values():
                expect(phone.page.locator("section").last.locator("li").first).to_contain_text(
                    format_entry(session.recent_entries[0])
                )
            if actor := phones.get(getattr(simulated.event, "name", None)):
                actor.save_screenshot(f"{game}-{index:02}-{simulated.event.kind}")
            if dealer := phones.get(session.table.dealer):
                dealer.save_screenshot(f"{game}-{index:02}-dealer")
            if not enter_event(phones, session.table, simulated.event):
                laptop_kinds.add(simulated.event.kind)
                assert call_on_gui_thread(session.enter, simulated.event)
            if isinstance(simulated.event, e.Join):
                phones[simulated.event.name] = BrowserPhone(
                    browser, url, simulated.event.name, init_script=SKIP_DOUBLE_TAP_DELAY
                )
            assert session.table.balances == simulated.table.balances, simulated.event
        assert laptop_kinds <= {"start", "rules", "join", "roll", "show"}
        for name, phone in phones.items():
            expect(phone.page.locator("header .value")).to_have_text(f"{session.table.get_points(name):,}")
            for tab in ("Table", "Counter", "Ledger"):
                phone.page.get_by_role("button", name=tab).tap()
                phone.save_screenshot(f"{game}-end-{name}-{tab}")
                assert phone.page.evaluate("document.documentElement.scrollWidth") == 360
            assert phone.errors == []

    run_in_browser(scenario)
    assert (driver.table.hands_played, driver.table.balances) == (2, simulated_events[-1].table.balances)
    assert {seat.name: seat.points for seat in driver.seats.values()} == {
        person.name: person.get_points(game) for person in driver.table.people
    }


def test_phone_keeps_its_seat_and_language_until_revoked(driver, serve_night, run_in_browser):
    name = "<img src=x onerror=alert(1)> {points}"
    phones, session = serve_night(create_night(Game.KYUTENHAN, ("Ann", name, "Cy"))), driver.session

    def scenario(browser):
        phone = BrowserPhone(browser, phones.server.join_url, locale="ja-JP")
        page = phone.page
        expect(page.locator("h1")).to_have_text("自分の名前をタップ")
        phone.save_screenshot("join")
        phone.tap(name)
        phone.save_screenshot("japanese")
        page.get_by_role("button", name="English").tap()
        page.reload()
        expect(page.locator("header b").first).to_have_text(name)
        assert page.locator("img").count() == 0 and phone.errors == []

        page.locator("input").fill("３")
        call_on_gui_thread(session.enter, e.Ante(name="Cy", points=1))
        phones.server.disconnect_all()
        expect(page.locator("#notice")).to_contain_text("Reconnecting")
        page.get_by_role("button", name="Ante 3").dblclick()
        expect(page.get_by_role("button", name="Change my ante")).to_be_enabled()
        assert [entry.device for entry in session.recent_entries] == [name, None, None]
        assert session.table.antes == {"Cy": 1, name: 3}

        call_on_gui_thread(phones.revoke_all)
        expect(page.locator("#notice")).to_have_text("This link no longer works. Scan the QR code again.")
        phone.save_screenshot("revoked")

    run_in_browser(scenario)


def test_long_name_does_not_hide_who_pays_whom(serve_night, run_in_browser):
    name = "Featherstonehaugh-Smythe-Jones the Younger"
    night = create_night(Game.KYUTENHAN, (name, "Bo", "Cy"))
    play_kyutenhan_hand(night)
    url = serve_night(night).server.join_url

    def scenario(browser):
        title = BrowserPhone(browser, url, "Bo").page.get_by_text(f"{name} pays you")
        assert title.evaluate("element => element.scrollWidth <= element.clientWidth")

    run_in_browser(scenario)


def test_tap_whose_reply_is_lost_is_entered_once(driver, serve_night, run_in_browser):
    phones, session = serve_night(create_night(Game.KYUTENHAN)), driver.session

    def scenario(browser):
        phone, taps = BrowserPhone(browser, phones.server.join_url, "Bo"), []

        def drop_first_reply(route):
            server = route.connect_to_server()
            route.on_message(lambda text: (taps.extend([text] * ('"tap"' in text)), server.send(text)))
            server.on_message(lambda text: len(taps) == 1 or route.send(text))

        phone.page.route_web_socket("**/socket", drop_first_reply)
        phone.page.reload()
        phone.submit_amount(2)
        assert len(taps) == 2 and taps[0] == taps[1]
        assert [entry.device for entry in session.recent_entries] == ["Bo", None]
        expect(phone.page.locator("#notice")).to_be_empty()

    run_in_browser(scenario)


@pytest.mark.parametrize(
    ("game", "ante", "bet", "expected_amounts"),
    [(Game.KYUTENHAN, 4, 9, {13, 26}), (Game.TOPPAN, 130, 170, {130, 170, 300})],
)
def test_demo_waits_for_a_claimed_seat(run_in_browser, game, ante, bet, expected_amounts):
    command = f"-m assistant demo --phones --bind 127.0.0.1 --json --game {game} --hands 1"
    with subprocess.Popen([sys.executable, *command.split()], stdout=subprocess.PIPE, text=True) as demo:

        def scenario(browser):
            phone = BrowserPhone(browser, json.loads(demo.stdout.readline())["join_url"], "Chie")
            expect(phone.page.locator(".stepper")).to_be_visible()
            if "Pass" in phone.labels:
                phone.tap("Pass")
            for label, points in (("Ante", ante), ("Bet", bet)):
                expect(phone.page.locator(".primary")).to_contain_text(label)
                phone.save_screenshot(f"demo-{game}-{label}")
                phone.submit_amount(points)
            expect(phone.page.locator("#notice")).to_have_text("The laptop has switched phones off.")
            phone.save_screenshot(f"demo-{game}-end")
            [hand] = map(json.loads, demo.stdout)
            assert abs(hand["net"]["Chie"]) in expected_amounts
            assert demo.wait() == 0 and sum(hand["net"].values()) == 0

        try:
            run_in_browser(scenario)
        finally:
            demo.kill()

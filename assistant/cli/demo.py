"""`dealer-assistant demo`."""

from typing import TYPE_CHECKING, Annotated

import typer

from assistant.cli.dashboard import require_qt_libraries
from assistant.cli.output import GameOption, JsonOption, print_json, print_line
from assistant.errors import InputError
from assistant.rules.game import Game

if TYPE_CHECKING:
    from assistant.night.table import PlayedHand

MAX_HAND_COUNT = 10_000


def run_demo(
    game: GameOption = Game.TOPPAN,
    hand_count: Annotated[
        int | None, typer.Option("--hands", min=1, max=MAX_HAND_COUNT, help="Quit after this many hands.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Another night at another table.")] = None,
    has_phones: Annotated[
        bool, typer.Option("--phones", help="Let phones on the local network take seats and enter their amounts.")
    ] = False,
    address: Annotated[
        str | None, typer.Option("--bind", metavar="ADDRESS", help="The IPv4 address for --phones to listen on.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Watch the dashboard referee a simulated table. Needs no camera. With --json it runs as fast as it can."""
    if address and not has_phones:
        raise InputError("--bind needs --phones")
    with require_qt_libraries():
        from assistant.presentation.settings import open_user_settings
        from assistant.ui.app import get_application, run_event_loop
        from assistant.ui.camera.demo import DEFAULT_ROUND_COUNT, DEFAULT_SEED, Demo
        from assistant.ui.window import MainWindow

    app = get_application()
    window = MainWindow(open_user_settings())
    demo_controller = Demo(
        window,
        game,
        seed=DEFAULT_SEED if seed is None else seed,
        round_count=DEFAULT_ROUND_COUNT + 2 * (hand_count or 0),
        is_fast=as_json,
        has_phones=has_phones,
        address=address,
    )
    if phone_demo := demo_controller.phone_demo:
        join_url = phone_demo.phones.server.join_url
        print_json({"join_url": join_url}) if as_json else print_line(f"Phones join at {join_url}")
    settled_hands: list[PlayedHand] = []
    errors: list[Exception] = []

    def stop_demo(error: Exception | None) -> None:
        errors.extend([error] if error else [])
        window.close()
        app.quit()

    def on_settled(hand: PlayedHand) -> None:
        settled_hands.append(hand)
        try:
            if as_json:
                print_json(hand.settlement.to_json())
        except OSError as error:
            stop_demo(error)
        if len(settled_hands) == hand_count:
            stop_demo(None)

    def on_ended(error: Exception | None) -> None:
        stop_demo(
            error
            and InputError(
                "the demo stopped after {hand_count} hands: {cause}", hand_count=len(settled_hands), cause=error
            )
        )

    demo_controller.on_settled = on_settled
    if hand_count or as_json:
        demo_controller.on_ended = on_ended
    run_event_loop(app, window)
    if errors:
        raise errors[0]

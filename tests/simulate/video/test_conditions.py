import cv2
import numpy as np
import pytest

from assistant.errors import InputError
from assistant.rules.game import Game
from assistant.simulate.video import Simulation, output
from assistant.simulate.video.conditions import CONDITIONS, Conditions, combine_conditions
from assistant.simulate.video.effects import apply_conditions


def apply_to_gray(name, get_level=lambda time: 128):
    """Return a render function that applies the condition `name` to uniform frames of `get_level(time)`."""
    return apply_conditions(lambda time: np.full((1080, 1920, 3), get_level(time), np.uint8), CONDITIONS[name], 1)


@pytest.fixture(scope="module")
def reference():
    simulation = Simulation(Game.TOPPAN, 4, 1)
    time = simulation.public_pieces[1].landing_time
    return simulation, time, simulation.render_frame(time)


@pytest.mark.parametrize("name", sorted(CONDITIONS.keys() - {"control", "autofocus", "auto_exposure", "resting_arms"}))
def test_condition_changes_the_frame_but_not_the_night(reference, name):
    plain, time, plain_frame = reference
    simulation = Simulation(Game.TOPPAN, 4, 1, conditions=[name])
    assert not np.array_equal(simulation.render_frame(time), plain_frame)
    assert (simulation.hands, simulation.keys) == (plain.hands, plain.keys)


def test_conditions_combine_at_their_strongest_values_in_any_order():
    combined = combine_conditions(["slant_60", "living_room", "glare", "mat", "red_cloth"])
    assert combined == combine_conditions(["red_cloth", "mat", "glare", "living_room", "slant_60"])
    assert (combined.slant_degrees, combined.glare, combined.flicker, combined.cloth) == (60, 1, 0.5, "red")
    assert combine_conditions(["control"]) == combine_conditions([]) == Conditions()


@pytest.mark.parametrize(("names", "cause"), [(["fog"], "fog"), (["red_cloth", "white_cloth"], "red and white")])
def test_unknown_or_conflicting_conditions_are_rejected(names, cause):
    with pytest.raises(InputError, match=cause):
        Simulation(Game.TOPPAN, 1, 1, conditions=names)


def locate_backs(names):
    """Return the position of the rendered tile back in each zone, as fractions of the zone's sides."""
    simulation = Simulation(Game.TOPPAN, 3, 1, 8, conditions=names, has_peeks=False)
    frame = simulation.render_frame(next(key.time for key in simulation.keys if key.event.kind == "bet") - 0.5)
    assert frame.shape[1::-1] == simulation.conditions.frame_size_px
    amber_mask = cv2.inRange(cv2.cvtColor(frame, cv2.COLOR_BGR2HSV), (17, 170, 110), (24, 255, 255))
    _, labels, stats, _ = cv2.connectedComponentsWithStats(amber_mask)
    amber_mask[stats[labels, cv2.CC_STAT_AREA] > 2500] = 0  # an amber drink
    points, positions = cv2.findNonZero(amber_mask).reshape(-1, 1, 2) / frame.shape[1::-1], {}
    for number, seat in enumerate(simulation.layout.seats, 1):
        corners = np.float32(seat.pieces[:: len(seat.pieces) // 4])
        assert (np.abs(corners - 0.5) < (0.375 if "side_bars" in names else 0.5, 0.5)).all()
        warp = cv2.getPerspectiveTransform(corners, np.float32([(0, 0), (1, 0), (1, 1), (0, 1)]))
        fractions = cv2.perspectiveTransform(points, warp)[:, 0]
        if (is_inside := (np.abs(fractions - 0.5) < 0.6).all(1)).sum() > 100:
            positions[number] = np.median(fractions[is_inside], 0)
    return positions


@pytest.mark.parametrize("names", [["slant_60"], ["wide_angle"], ["side_bars", "oblique", "wide_angle", "hd720"]])
def test_layout_is_in_frame_and_follows_the_rendered_pieces(names):
    expected, actual = locate_backs([]), locate_backs(names)
    assert len(actual) >= 5
    assert max(np.abs(actual[number] - expected[number]).max() for number in actual) < 0.06


def test_flicker_has_three_moving_bands_of_twelve_percent():
    first, second = (apply_to_gray("flicker")(time)[:, 0, 0].astype(float) for time in (0, 0.1 / 3))
    assert np.ptp(first) / 128 == pytest.approx(0.12, abs=0.015)
    assert np.abs(np.fft.rfft(first - first.mean())).argmax() == 3
    assert np.abs(first - second).max() > 5


def test_auto_exposure_restores_the_first_level():
    render = apply_to_gray("auto_exposure", lambda time: 128 if time < 1 else 64)
    levels = [int(render(index / 10)[0, 0, 0]) for index in range(30)]
    assert levels[10] < 80 and levels[9] == pytest.approx(levels[-1], abs=3)


def test_autofocus_blurs_for_under_a_second_after_motion_ends():
    stripes = np.broadcast_to(np.arange(1920)[:, None] // 4 % 2 * 200, (1080, 1920, 3)).astype(np.uint8)
    render = apply_conditions(lambda time: stripes * (time > 1), CONDITIONS["autofocus"], 1)
    blurred_indices = [index for index in range(40) if render(index / 10).std() < 90 and index > 10]
    assert blurred_indices and set(blurred_indices) <= set(range(12, 23))


def test_stream_repeats_one_frame_for_a_second():
    render = apply_to_gray("stream", lambda time: round(time * 4) % 8 * 30)
    levels = np.array([render(time)[0, 0, 0] for time in np.arange(9, 16, 0.25)], int)
    assert 3 <= np.count_nonzero(np.diff(levels) == 0) <= 4


def test_resting_arms_stay_on_the_table_without_changing_the_keys():
    simulation, plain = (Simulation(Game.KYUTENHAN, 2, 6, conditions=names) for names in (["resting_arms"], []))
    arm = next(arm for arm in simulation._table.arms if simulation.keys and arm.leans)
    start_time, end_time, position = arm.leans[0]
    times = [time for time in np.arange(start_time, end_time) if arm.is_covering(time, position)]
    assert len(times) > 10 and simulation.keys == plain.keys
    assert not np.array_equal(simulation.render_frame(times[5]), plain.render_frame(times[5]))


def test_video_of_stateful_conditions_continues_across_segments(tmp_path, monkeypatch):
    monkeypatch.setattr(output, "_SEGMENT_FRAME_COUNT", 4)
    simulation = Simulation(Game.TOPPAN, 1, 1, conditions=["auto_exposure", "hd720"])
    simulation.duration_seconds, render, times = 0.4, simulation.create_renderer(), []

    def create_renderer():
        times.append(renderer_times := [])
        return lambda time: (renderer_times.append(time), render(time))[1]

    monkeypatch.setattr(simulation, "create_renderer", create_renderer)
    output.write_video(simulation, tmp_path / "table.mp4")
    assert times[-1] == pytest.approx(np.arange(12) / 30)
    assert cv2.VideoCapture(str(tmp_path / "table.mp4")).read()[1].shape == (720, 1280, 3)

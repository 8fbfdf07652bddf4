"""Video of a night from `simulate.bots`, with occlusion, camera bumps and lighting changes."""

from assistant.simulate.video.camera import FPS, HEIGHT_PX, WIDTH_PX
from assistant.simulate.video.simulation import Simulation

__all__ = ["FPS", "HEIGHT_PX", "WIDTH_PX", "Simulation"]

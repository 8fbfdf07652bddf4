"""The thresholds of the live pipeline, one section per stage. Thresholds that depend on the weights stay with them.

Lengths with the suffix `_px` are in pixels of the downscaled frame. Levels are steps of about 1% in brightness.
"""

from pydantic import BaseModel, ConfigDict, Field


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=False, defer_build=True)


class RegistrationConfig(_Section):
    max_point_count: int = Field(120, ge=16, description="Features that are tracked from the keyframe")
    min_inlier_count: int = Field(7, ge=4, description="Features that must agree on a camera movement")
    max_jitter_px: float = Field(0.8, gt=0, description="A smaller displacement is vibration, and moves no mask")
    lost_seconds: float = Field(2.5, gt=0, description="How long the table may be unrecognizable before it is lost")


class MotionConfig(_Section):
    motion_levels: float = Field(10, gt=0, description="Least change between two frames that is motion")
    foreground_levels: float = Field(9, gt=0, description="Least difference from the background that is an object")
    noise_factor: float = Field(1.25, gt=0, description="Thresholds rise to this multiple of the noise")
    min_change_area_px: float = Field(9.5, gt=0, le=49, description="A smaller spot that changes is noise")
    contrast_tolerance: float = Field(
        0.45, ge=0, description="Share of the local contrast that jitter or blur explains"
    )
    active_seconds: float = Field(1.8, gt=0, description="Nothing is read under an occluder that moved this recently")
    max_resting_seconds: float = Field(30, gt=0, description="A motionless occluder then becomes background")
    min_border_contact_px: int = Field(6, ge=1, description="Width at which an arm crosses the frame's border")
    history_seconds: float = Field(8, gt=0, description="How far back the arrival of a piece can be dated")


class SearchConfig(_Section):
    index_height: float = Field(17, gt=0, description="Height of a card index in the detector's input, in pixels")
    tile_height: float = Field(30, gt=0, description="Length of a tile in the detector's input, in pixels")
    min_score: float = Field(0.08, gt=0, lt=1, description="Least detector score that is worth classifying")
    recheck_seconds: float = Field(0.35, gt=0, description="Delay before a changed region is searched a second time")
    survey_seconds: float = Field(2, gt=0, description="Interval of searches at other scales, without a layout")
    reread_seconds: float = Field(2, gt=0, description="Delay before a track that is short of certain is read again")
    max_still_shift: float = Field(0.3, gt=0, description="Least full-size shift between reads of a piece that is held")


class TrackingConfig(_Section):
    match_distance: float = Field(0.2, gt=0, description="Gate between a track and a read, in piece lengths")
    forgetting_factor: float = Field(0.7, gt=0, lt=1, description="Weight that earlier reads keep at each new read")
    max_read_weight: float = Field(1.3, ge=1, description="Reads of one piece count as at most this many")
    min_confidence: float = Field(0.9, gt=0.5, lt=1, description="Posterior probability of a confident face")
    min_read_count: int = Field(2, ge=1, description="Reads at rest before a track can be confident")
    unconfident_read_count: int = Field(4, ge=1, description="Reads at rest before an unconfident track is reported")
    max_read_count: int = Field(10, ge=1, description="Reads after which unchanged pixels are left alone")
    removal_seconds: float = Field(0.2, ge=0, description="How long a visible position is empty before a track ends")


class VisionConfig(_Section):
    frame_interval_seconds: float = Field(0.1, gt=0, description="Interval between the frames that are processed")
    registration: RegistrationConfig = Field(default_factory=RegistrationConfig)
    motion: MotionConfig = Field(default_factory=MotionConfig)
    search: SearchConfig = Field(default_factory=SearchConfig)
    tracking: TrackingConfig = Field(default_factory=TrackingConfig)

"""The decoder's costs and the referee's timeouts.

A cost is a negative log probability. An irregularity that is always possible costs more than `margin`, or every hand
would raise a question. One that the evidence supports costs less.
"""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class DecoderConfig:
    margin: float = 7  # hypotheses within this cost of the best must have one outcome (about 1,100 : 1)
    margin_growth: float = 0.4  # where one rare thing happened, others are likelier
    max_node_count: int = 6000  # per search; past it the decoder reports that it is inconclusive
    max_hypothesis_count: int = 64

    # Whether an observed piece is in a hand
    confident_void: float = 10
    unconfident_void: float = 5.5
    withdrawn_count: float = 9  # it left its seat while the hand went on, or lay there before the deal
    ambiguous: float = 3.5  # the less likely side of evidence that supports both
    brief_count: float = 2
    other_zone: float = 1
    shown_elsewhere: float = 6
    out_of_turn: float = 7.5  # charged only where the zone or the role of the piece is in doubt

    # Its face
    confident_misread: float = 10
    shoe_conflict: float = 5  # the count since the last shuffle has no copy left

    # Hit or hidden
    hidden_beside_back: float = 12
    hit_on_back_position: float = 8
    hidden_away_from_back: float = 1
    hit_without_back: float = 2

    # Keys
    mistyped_key: float = 8
    early_key: float = 4
    late_key: float = 0.5
    key_slack_seconds: float = 2
    max_key_delay_seconds: float = 6  # for a piece that was typed and never seen

    # Order
    min_move_gap_seconds: float = 0.7
    timing_per_second: float = 25
    max_timing: float = 9
    against_row: float = 7.5

    # Challenges, calls and folds
    early_show: float = 4
    unobserved_challenge: float = 3
    turned_down_challenge: float = 5
    irregular_challenge: float = 8  # untyped and past the required count, or missing within it
    untyped_fold: float = 1
    unobserved_show: float = 3  # its back vanished, or was occluded to the end
    incomplete_hand: float = 11

    # Geometry, in piece lengths, and durations
    overlap_distance: float = 0.45
    stable_seconds: float = 0.5
    withdrawal_seconds: float = 1.5  # the rest of the seat outlasts a withdrawn piece by this long
    transit_seconds: float = 3  # between leaving one seat and arriving at another


@dataclass(frozen=True, slots=True)
class RefereeConfig:
    decoder: DecoderConfig = DecoderConfig()
    settle_delay_seconds: float = 1  # without new evidence, once no further move is legal
    optional_move_delay_seconds: float = 3  # the same, while the dealer may still challenge or type an amount
    question_delay_seconds: float = 2.5
    long_delay_seconds: float = 6  # before a missing bet or move becomes a question, unless the hand is swept
    final_delay_seconds: float = 10  # after the sweep, if no key of the next hand comes first
    reveal_dwell_seconds: float = 3  # a card that lies flat for this long is public
    min_occlusion_seconds: float = 1  # shorter occlusions are not recorded
    max_gap_seconds: float = 30  # after a longer camera outage, a person confirms the hand
    restake_seconds: float = 10  # an ante this soon after the deal corrects that deal

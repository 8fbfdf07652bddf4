"""Hands of random legal moves, checked against an independent reference implementation of the rules."""

import random
from dataclasses import replace
from fractions import Fraction

import pytest

from assistant.errors import IllegalError
from assistant.rules.game import Game
from assistant.rules.hand import Phase
from assistant.rules.house_rules import KyutenhanRules, ToppanRules
from assistant.rules.kyutenhan.hand import KyutenhanHand
from assistant.rules.moves import Bet, Challenge, Fold, Hit, Show, Stand
from assistant.rules.payments import Bonus, Cap, Outcome
from assistant.rules.record import create_record, settle_record
from assistant.rules.shoe import ALL_PIECES, Shoe
from assistant.rules.toppan.hand import ToppanHand

HAND_COUNT = 300


def deal_random_hand(game, rng, remaining_pieces):
    antes = {f"P{n}": rng.randint(1, 3) for n in range(rng.randint(1, 4))}
    if game is Game.KYUTENHAN:
        rules = KyutenhanRules(
            limit_basis=rng.choice(["table", "own"]),
            quota_after_draw=rng.choice(["half", "majority"]),
            both_bust=rng.choice(["player", "dealer"]),
        )
        return KyutenhanHand.deal("Di", antes, 1, rules, Shoe(game))
    rules = ToppanRules(dealer_bust_pays=rng.choice(["bet", "with_dora"]), chip_unit=rng.choice([1, 5]))
    rules = rules.model_copy(update={"capped_remainder": "players" if len(antes) % 3 == 0 else "dealer"})
    indicator, bankrolls = remaining_pieces.pop(0), {name: rng.randint(6, 200) for name in antes}
    shoe = Shoe(game).draw_piece(indicator)
    return ToppanHand.deal(
        "Di", antes, 1, rules, shoe, bank=rng.randint(1, 300), indicator=indicator, bankrolls=bankrolls
    )


def play_random_hand(game, seed):
    """Return the hand at the first state that can be settled, and a copy with every hidden piece revealed."""
    rng = random.Random(seed)
    # Bias the order of the tiles, so that rare hands occur.
    favored_names = rng.choice([(), ("0m", "0p", "0s"), ("1z", "2z"), ("1m", "3z", "4z", "5z", "6z")])
    remaining_pieces = sorted(
        ALL_PIECES[game], key=lambda piece: rng.random() ** (0.02 if piece.name in favored_names else 1)
    )
    hand = deal_random_hand(game, rng, remaining_pieces)
    hidden_pieces = {
        holding.name: remaining_pieces.pop(-1 if holding is hand.players_in_turn_order[0] else 0)
        for holding in hand.holdings
        if holding.is_hidden
    }
    while not hand.result:
        if not hand.legal_moves:
            return play_random_hand(game, seed + HAND_COUNT)  # the dealer called while holding Under
        weights = [{"hit": 4, "fold": 0.3, "show": 0.3}.get(legal_move.kind, 1) for legal_move in hand.legal_moves]
        kind, name = rng.choices(hand.legal_moves, weights)[0]
        if kind in ("hit", "show"):
            move = (
                Hit(name=name, piece=remaining_pieces.pop().name)
                if kind == "hit"
                else Show(name=name, piece=hidden_pieces[name].name)
            )
        elif kind == "bet":
            move = Bet(name=name, points=rng.randint(*hand.get_bet_range(name)))
        else:
            move = {"fold": Fold, "stand": Stand, "challenge": Challenge}[kind](name=name)
        hand = hand.play(move)
    *players, dealer = (
        replace(holding, pieces=(hidden_pieces[holding.name], *holding.pieces[1:])) if holding.is_hidden else holding
        for holding in hand.holdings
    )
    return hand, replace(hand, players=tuple(players), dealer=dealer)


def compute_reference_kyutenhan_payments(record):
    def sum_points(ranks):
        return sum(0.5 if rank in "JQK" else 1 if rank == "A" else int(rank) for rank in ranks)

    dealer_ranks = [card[:-1] for card in record.dealer.split()]
    for player in record.players:
        ranks, stake = [card[:-1] for card in player.hand.split()], player.ante + (player.bet or 0)
        if dealer_ranks[0] == "10":
            yield player.ante
        elif not player.challenged:
            yield 0
        elif sum_points(ranks) == 9.5 or sorted(ranks) == ["10", "J"]:
            yield 2 * stake
        elif sum_points(ranks) > 9.5:
            yield stake if sum_points(dealer_ranks) > 9.5 and record.rules.both_bust == "player" else -stake
        else:
            yield stake if sum_points(dealer_ranks) > 9.5 or sum_points(ranks) >= sum_points(dealer_ranks) else -stake


def evaluate_reference_tiles(tiles, indicator):
    """Return the total (None for a bust), the base multiplier (0 for no special hand) and the bonus multiplier."""
    for count in range(1, len(tiles) + 1):
        counted_tiles = tiles[:count]
        total = sum(0.5 if tile[1] == "z" else int(tile[0]) or 5 for tile in counted_tiles)
        total += 9.5 * ("1z" in counted_tiles and total <= 1)
        if total >= 10.5:
            break
    if indicator[1] == "z":
        dora = [f"{n}z" for n in ("1234" if indicator[0] in "1234" else "567")]
    else:
        number = {0: 6, 9: 1}.get(int(indicator[0]), int(indicator[0]) + 1)
        dora = [f"{n}{suit}" for suit in "mps" for n in ([0, 5] if number == 5 else [number])]
    dora_multiplier, red_multiplier = (
        2 ** sum(tile in dora for tile in counted_tiles),
        2 ** sum(tile[0] == "0" for tile in counted_tiles),
    )
    if sorted(counted_tiles) == ["0m", "0p", "0s"]:
        return total, 64, dora_multiplier
    if total == 10.5:
        return total, 32 if counted_tiles == ["1z", "1z"] else 8 if count == 2 else 2, dora_multiplier * red_multiplier
    return (
        (None, 0, 1)
        if total > 10.5
        else (total, 2 ** (count - 4) if count >= 5 else 0, dora_multiplier * red_multiplier)
    )


def compute_reference_toppan_payments(record):
    def compute_uncapped_points(player):
        player_total, base, multiplier = evaluate_reference_tiles(player.hand.split(), record.dora_indicator)
        dealer_total, dealer_base, dealer_multiplier = evaluate_reference_tiles(
            record.dealer.split()[: player.called_at], record.dora_indicator
        )
        if player.bet is None:
            return -player.ante
        if player_total is None:
            return -player.ante - player.bet
        if base:
            return player.bet * base * multiplier
        if dealer_total is None:
            return player.bet * (multiplier if record.rules.dealer_bust_pays == "with_dora" else 1)
        if dealer_base or dealer_total > player_total:
            return -player.ante - player.bet * (dealer_base or 1) * dealer_multiplier
        return player.bet * multiplier if player_total > dealer_total else -player.ante

    amounts, chip = (
        [max(compute_uncapped_points(player), -player.bankroll) for player in record.players],
        record.rules.chip_unit,
    )
    payments, rounding_losses = [], []
    for seat, amount in enumerate(amounts):
        side_total = sum(abs(other) for other in amounts if other * amount > 0)
        exact = Fraction(abs(amount) * record.bank, max(side_total, record.bank))
        capped_amount = exact // chip * chip if side_total > record.bank else abs(amount)
        payments.append(capped_amount if amount > 0 else -capped_amount)
        if amount < 0 and side_total > record.bank and record.rules.capped_remainder == "dealer":
            rounding_losses.append((capped_amount - exact, seat))
    for _, seat in sorted(rounding_losses):
        shortfall = record.bank + sum(points for points in payments if points < 0)
        payments[seat] -= min(chip, payments[seat] - amounts[seat], shortfall)
    return payments


@pytest.fixture(scope="module", params=Game)
def hands(request):
    return [play_random_hand(request.param, seed) for seed in range(HAND_COUNT)]


def test_payments_match_reference_for_any_hidden_pieces(hands):
    for hand, revealed_hand in hands:
        compute_reference = (
            compute_reference_toppan_payments if isinstance(hand, ToppanHand) else compute_reference_kyutenhan_payments
        )
        amounts = list(compute_reference(create_record(revealed_hand)))
        assert list(hand.result.net.values()) == [*amounts, -sum(amounts)], create_record(revealed_hand)


def test_settling_the_record_matches_live_play(hands):
    for hand, _ in hands:
        assert settle_record(create_record(hand)) == hand.result, create_record(hand)


@pytest.mark.parametrize("hands", [Game.TOPPAN], indirect=True)
def test_payments_respect_bank_and_bankrolls(hands):
    for hand, _ in hands:
        amounts = [payment.points for payment in hand.result.payments]
        assert sum(points for points in amounts if points > 0) <= hand.bank
        assert sum(points for points in amounts if points < 0) >= -hand.bank
        assert all(points >= -player.bankroll for points, player in zip(amounts, hand.players, strict=True))


def test_move_outside_legal_moves_is_rejected(hands):
    for hand, _ in hands[:60]:
        hand = hand.replay_moves(hand.moves[: len(hand.moves) // 2])
        assert hand.turn or hand.phase is Phase.OVER
        for name in (holding.name for holding in hand.holdings):
            for move in (Bet(name=name, points=3), Fold(name=name), Stand(name=name), Challenge(name=name)):
                if (move.kind, name) not in hand.legal_moves:
                    with pytest.raises(IllegalError):
                        hand.play(move)


def test_random_hands_cover_every_outcome(hands):
    payments = [payment for hand, _ in hands for payment in hand.result.payments]
    covered_cases = {p.outcome for p in payments} | {part[0] for p in payments for part in (*p.factors, *p.reductions)}
    if isinstance(hands[0][0], ToppanHand):
        assert covered_cases >= {*Bonus, *Cap, Outcome.PUSH, Outcome.FOLD, Outcome.DEALER_SPECIAL} - {Bonus.JACK_TEN}
    else:
        assert covered_cases >= {
            Bonus.NATURAL,
            Outcome.DEALER_TEN,
            Outcome.TIE,
            Outcome.BOTH_BUST,
            Outcome.UNCHALLENGED,
        }

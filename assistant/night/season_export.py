"""Export of a season as JSON, CSV or HTML."""

import json
from collections.abc import Callable
from dataclasses import asdict, fields

from assistant.night import html_export as html
from assistant.night.export import ExportFormat, encode_csv, escape_cell, serialize_debts
from assistant.night.notes import format_game_name, format_signed
from assistant.night.season import GameSeason, Season, Standing
from assistant.rules.game import Game

SEASON_FORMAT_VERSION = 1


def export_season(season: Season, export_format: ExportFormat, translate: Callable[[str], str] = str) -> bytes:
    if export_format is ExportFormat.HTML:
        return _render_page(season, translate).encode()
    people = {
        game: [_serialize_standing(standing, part) for standing in part.standings]
        for game, part in season.games.items()
    }
    if export_format is ExportFormat.CSV:
        headings = ["game", *(field.name for field in fields(Standing)), "win_rate", "unpaid"]
        rows = (row | {"game": game, "name": escape_cell(str(row["name"]))} for game in people for row in people[game])
        return encode_csv(headings, rows)
    games = season.games.items()
    document = {
        "version": SEASON_FORMAT_VERSION,
        "balances": {game: {standing.name: standing.balance for standing in part.standings} for game, part in games},
        "unpaid": {game: part.ledger.unpaid_balances for game, part in games},
        "transfers": {game: serialize_debts(part.ledger) for game, part in games},
        "people": people,
        "history": {game: part.history for game, part in games},
        "nights": [
            {
                "night": str(night.path),
                "title": night.title,
                "date": night.start_time.isoformat(timespec="seconds"),
                "games": night.table.games,
                "hands": night.table.hands_played,
            }
            for night in season.nights
        ],
    }
    return (json.dumps(document) + "\n").encode()


def _serialize_standing(standing: Standing, part: GameSeason) -> dict[str, object]:
    win_rate = standing.win_rate and round(standing.win_rate, 4)
    return asdict(standing) | {"win_rate": win_rate, "unpaid": part.ledger.unpaid_balances.get(standing.name, 0)}


def format_headings(game: Game, translate: Callable[[str], str]) -> list[str]:
    """Return the headings of `format_standings`. Only Kyūtenhan has bluffs."""
    return [
        *(translate("Name"), translate("Balance"), translate("Nights"), translate("Hands played")),
        *(translate("Win rate"), translate("Specials")),
        *([translate("Bluffs caught"), translate("Was caught")] if game is Game.KYUTENHAN else []),
        translate("Best night"),
    ]


def format_standings(game: Game, standings: list[Standing]) -> list[list[str]]:
    return [
        [
            *(row.name, format_signed(row.balance), f"{row.nights:,}", f"{row.hands:,}"),
            *("–" if row.win_rate is None else f"{row.win_rate:.0%}", f"{row.special_hands:,}"),
            *([f"{row.bluffs_caught:,}", f"{row.caught_bluffing:,}"] if game is Game.KYUTENHAN else []),
            f"{format_signed(row.best_night)} ({row.best_night_date})",
        ]
        for row in standings
    ]


def _render_page(season: Season, translate: Callable[[str], str]) -> str:
    dates = dict.fromkeys(str(night.start_time.date()) for night in (*season.nights[:1], *season.nights[-1:]))
    parts = []
    for game, part in season.games.items():
        headings, rows = format_headings(game, translate), format_standings(game, part.standings)
        parts += [
            f"<h2>{format_game_name(game, translate)}</h2>",
            html.render_table([html.render_headings(headings), *(html.render_row(*row) for row in rows)], "standings"),
            html.render_chart(part.history, translate("Each balance over the season")),
            f"<h3>{translate('Unpaid, carried over')}</h3>",
            html.render_debts(part.ledger, translate),
        ]
    return html.render_document(f"{translate('Season')} · {' – '.join(dates)}", parts)

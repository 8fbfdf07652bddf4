"""`dealer-assistant nights`."""

from assistant.cli.output import JsonOption, print_json, print_line


def run_nights(as_json: JsonOption = False) -> None:
    """List past nights, newest first."""
    from assistant.night.catalog import list_night_paths, load_night_summary
    from assistant.paths import get_user_directory

    paths = list_night_paths()
    if not paths and not as_json:
        print_line(f"There is no night in {get_user_directory('nights')} yet.")
    for summary in map(load_night_summary, paths):
        table = summary.table
        if as_json:
            fields = (
                {"title": table.title, "games": table.games, "hands": table.hands_played, "balances": table.balances}
                if table
                else {"error": str(summary.error)}
            )
            print_json(
                {"night": str(summary.path), "changed": summary.modified_time.isoformat(timespec="seconds"), **fields}
            )
        elif table:
            description = ", ".join(filter(None, [table.title, " and ".join(table.games)]))
            print_line(f"{summary.path}  {description}, {table.hands_played} hands: {', '.join(table.balances)}")
        else:
            print_line(str(summary.error))

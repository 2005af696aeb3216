"""What `compare` prints."""

import json

from cribbage_agents.cli.output import terminal
from cribbage_agents.learn.compare.result import AXIS_LABELS, Comparison, Point, amount


def _figure(found: Comparison, point: Point | None) -> str:
    return found.figure(point.iqm, point.iqm_ci95) if point else "-"


def _print_groups(found: Comparison) -> None:
    rows = [
        [
            group.name,
            str(len(group.seeds)),
            _figure(found, group.start),
            _figure(found, group.end),
            amount(group.end.x),
        ]
        for group in found.groups
    ]
    axis = AXIS_LABELS[found.axis]
    header = ["Config", "Seeds", "At step 0", found.end_label, axis[0].upper() + axis[1:]]
    terminal.print_table(header, rows)


def _print_settings(found: Comparison) -> None:
    rows = [
        [key, *("-" if own is None else json.dumps(own, ensure_ascii=False) for own in values)]
        for key, values in found.settings.items()
    ]
    terminal.print_table(["What differs", *(group.name for group in found.groups)], rows)


def print_comparison(found: Comparison) -> None:
    terminal.say(f"{found.metric}: the interquartile mean over seeds; 95% intervals in brackets")
    print()
    _print_groups(found)
    if found.differences:
        print()
        terminal.print_table(["Configs", "Difference", "Verdict"], found.difference_rows())
        print()
        _print_settings(found)
    for note in found.notes:
        print()
        terminal.say(note)

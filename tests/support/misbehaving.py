"""A `cmd:` bot that plays the first legal move so many times, and then misbehaves.

It notes the request on which it first does. With a third argument it is stateful.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

how, good_moves, stateful = sys.argv[1], int(sys.argv[2]), len(sys.argv) > 3
helper = subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(600)"])
with Path("pids").open("a") as pids:
    print(os.getpid(), helper.pid, file=pids)


def requests():
    playing = False
    for line in sys.stdin:
        message = json.loads(line)
        playing |= message["type"] == "start"
        if "legal" in message and playing == stateful:
            yield message
        else:
            os.write(1, b"{}\n" if playing else b'{"stateful": true}\n')


for number, request in enumerate(requests()):
    answer = json.dumps({"cards": request["legal"][0]})
    if number >= good_moves:
        if not Path("misbehaved").exists():
            Path("misbehaved").write_text(json.dumps(request))
        if how == "crash":
            sys.exit("out of \x1b[31mpegs")
        if how == "hang":
            time.sleep(600)
        if how == "stall":  # Once, until the test lets it go on.
            while not Path("go").exists():
                time.sleep(0.01)
        while how in ("flood", "chatter"):
            print("x" * 999, end="", file=sys.stdout if how == "flood" else sys.stderr)
        stranger = next(
            card
            for card in ("AC", "AD", "AH", "AS", "2C", "2D", "2H")
            if card not in request["hand"]
        )
        answer = {
            "stall": answer,
            "twice": f"{answer}\n{answer}",
            "nonsense": "hello",
            "nested": "[" * 50_000,
            "numbers": '{"cards": [1, 2]}',
            "illegal": json.dumps({"cards": [stranger, *request["legal"][0][1:]]}),
        }[how]
    os.write(1, answer.encode() + b"\n")

"""Watch a feed, and say when someone sits down: python examples/sits_down.py rtsp://camera/stream"""

import sys

from vidsg import Client

source = sys.argv[1] if sys.argv[1:] else 0  # the first camera

with Client() as client:
    for update in client.watch(source):
        if update.type == "event_started" and update.predicate == "sitting down":
            print(f"{update.start_s:.1f} s: {update.subject_label} {update.subject} sits down", flush=True)

"""`python -m troth_files CLIENT STORE SCOPE`: the command in a client's hooks. It always exits with 0."""

import json
import os
import sys
from pathlib import Path

from troth_files._hook import respond

try:
    client, store, scope = sys.argv[1:]
    answer = respond(client, Path(store), scope, json.loads(sys.stdin.buffer.read()))
except Exception as error:
    answer = {}
    print(f"Troth's hook did nothing: {error!r}", file=sys.stderr, flush=True)
print(json.dumps(answer), flush=True)
os._exit(0)  # a recall that ran out of time must not be waited for

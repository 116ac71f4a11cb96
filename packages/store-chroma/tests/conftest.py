import subprocess
import sys
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def chroma_url(tmp_path_factory, free_port):
    """A real `chroma run` on loopback."""
    folder, port = tmp_path_factory.mktemp("chroma-server"), free_port()
    command = [Path(sys.executable).with_name("chroma"), "run", "--host", "127.0.0.1", "--port", str(port)]
    url, direct = f"http://127.0.0.1:{port}", urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with suppress(OSError), direct.open(f"{url}/api/v2/heartbeat"):
                    break
                time.sleep(0.05)
            assert server.poll() is None
            yield url
        finally:
            server.kill()

import shutil
import subprocess

import pytest

from tests.harness import PATIENCE, TRACTD, wait_until
from tractd.config.settings import load_settings
from tractd.config.sockets import DaemonSockets

FEW_PIXELS = "--force-device-scale-factor=0.5"  # with no GPU, painting is most of the work
NO_NETWORK = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=1000 * PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[*NO_NETWORK, FEW_PIXELS])


@pytest.fixture
def visit(chromium, box):
    """Starts `tractd ui`, and gives its page and its process.

    The test fails on any script error, any alert, and any request that goes elsewhere or has a Referer.
    """
    page, faults = chromium.new_page(viewport={"width": 1024, "height": 768}, device_scale_factor=0.5), []

    def start():
        wait_until(DaemonSockets(load_settings()).daemon_is_running)
        ui = box.spawn([*TRACTD, "ui", "--no-browser"], stdout=subprocess.PIPE, text=True)
        address = ui.stdout.readline().strip()

        def check(request):
            if not request.url.startswith(address) or request.headers.get("referer"):
                faults.append(request)

        page.on("request", check)
        page.goto(address)
        return page, ui

    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda alert: (faults.append(alert), alert.dismiss()))
    page.on("console", lambda note: note.type == "error" and "WebSocket" not in note.text and faults.append(note))
    yield start
    page.close()
    assert not faults

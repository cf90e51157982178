import asyncio
import contextlib
import shutil
import threading

import pytest

from tests.harness import PATIENCE
from tests.web.browsing import LAPTOP
from tractd.config.settings import load_settings
from tractd.web.server import serving

FEW_PIXELS = "--force-device-scale-factor=0.5"  # with no GPU, painting is most of the work
NO_NETWORK = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
FEW_FRAMES = "requestAnimationFrame = (draw) => setTimeout(() => draw(performance.now()), 100)"


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=1000 * PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[*NO_NETWORK, FEW_PIXELS])


@contextlib.contextmanager
def served():
    """The page's server in a thread, and its address."""
    loop, stack = asyncio.new_event_loop(), contextlib.AsyncExitStack()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    try:
        yield asyncio.run_coroutine_threadsafe(stack.enter_async_context(serving(load_settings())), loop).result()
    finally:
        asyncio.run_coroutine_threadsafe(stack.aclose(), loop).result(PATIENCE)
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


@pytest.fixture
def open_page(chromium, box):
    """Serves the page, and gives it and a function that stops its server.

    The test fails on any script error, any alert, and any request that goes elsewhere or has a Referer.
    """
    page, faults = chromium.new_page(viewport=LAPTOP, device_scale_factor=0.5), []
    page.set_default_timeout(1000 * PATIENCE)
    page.add_init_script(FEW_FRAMES)

    def start():
        address = server.enter_context(served())

        def check(request):
            if not request.url.startswith((address, "blob:")) or request.headers.get("referer"):
                faults.append(request)

        page.on("request", check)
        page.goto(address)
        return page, server.close

    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda alert: (faults.append(alert), alert.dismiss()))
    page.on("console", lambda note: note.type == "error" and "WebSocket" not in note.text and faults.append(note))
    with contextlib.ExitStack() as server:
        yield start
        page.close()
    assert not faults

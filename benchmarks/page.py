"""The page's frame rate and cost in Chromium during speech: `python -m benchmarks.page RECORDING [TRACTD...]`.

Each TRACTD is a `tractd` command to compare, by default this one. The recording should last a few minutes.
Frames are counted live, so that figure needs an idle machine; the screen has 60 a second. The costs are CPU times.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil
from playwright.sync_api import Browser, Page, sync_playwright

LAPTOP = {"width": 1366, "height": 657}
WARMING_FRAMES, MEASURED_FRAMES = 60, 240  # of the screen
COUNTED_SECONDS = 10
REPLAY, COUNT = (Path(__file__).with_name(f"page_{name}.js") for name in ("replay", "count"))


@contextmanager
def served(command: str, recording: str) -> Iterator[tuple[str, psutil.Process]]:
    """The page's address and its server, on a daemon that hears the recording."""
    with tempfile.TemporaryDirectory() as folder:
        env = os.environ | {"TRACTD_STATE_DIR": folder, "XDG_RUNTIME_DIR": folder}
        arguments = [command, "ui", "--no-browser", "--input", recording]
        with psutil.Popen(arguments, env=env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
            try:
                yield server.stdout.readline().strip(), server
            finally:
                server.terminate()


def count(page: Page, server: psutil.Process) -> list[float]:
    """Frames drawn a second, the percentage of them that show a consonant, and the server's percentage of a core."""
    page.evaluate(COUNT.read_text(), 2)  # while the scripts are compiled
    began, used = time.monotonic(), sum(server.cpu_times()[:2])
    counted = page.evaluate(COUNT.read_text(), COUNTED_SECONDS)
    return [*counted, 100 * (sum(server.cpu_times()[:2]) - used) / (time.monotonic() - began)]


def replay(browser: Browser, page: Page) -> list[float]:
    """Milliseconds for each frame: of the main thread, and of all of Chromium's processes."""
    in_page, in_browser = page.context.new_cdp_session(page), browser.new_browser_cdp_session()
    in_page.send("Performance.enable", {"timeDomain": "threadTicks"})

    def seconds() -> list[float]:
        metrics = {one["name"]: one["value"] for one in in_page.send("Performance.getMetrics")["metrics"]}
        processes = in_browser.send("SystemInfo.getProcessInfo")["processInfo"]
        return [metrics["TaskDuration"], sum(one["cpuTime"] for one in processes)]

    page.evaluate("divide", WARMING_FRAMES + MEASURED_FRAMES)
    page.evaluate("replay", WARMING_FRAMES)
    before = seconds()
    page.evaluate("replay", MEASURED_FRAMES)
    return [1000 * (end - start) / MEASURED_FRAMES for start, end in zip(before, seconds(), strict=True)]


def main(recording: str, *commands: str) -> None:
    print("| Command | Frames a second | With a consonant, % | Server, % | Main thread, ms | All of Chromium, ms |")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for command in commands or ["tractd"]:
            with served(command, recording) as (address, server), browser.new_page(viewport=LAPTOP) as page:
                page.goto(address, wait_until="networkidle")
                figures = count(page, server)
            with browser.new_page(viewport=LAPTOP) as page:
                page.add_init_script(path=REPLAY)
                with served(command, recording) as (address, _):
                    page.goto(address, wait_until="networkidle")
                    page.evaluate("record", (WARMING_FRAMES + MEASURED_FRAMES) * 100 // 60)
                figures += replay(browser, page)
            print(f"| {command} |", *(f"{figure:.1f} |" for figure in figures), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

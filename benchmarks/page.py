"""The page's cost in Chromium during speech: `python -m benchmarks.page RECORDING [TRACTD...]`.

Each TRACTD is a `tractd` command to compare, by default this one. The recording should last a few minutes.
All times are CPU times. For 60 frames a second, a frame must take under 16.7 ms of the main thread.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from playwright.sync_api import Browser, Page, sync_playwright

LAPTOP = {"width": 1366, "height": 657}
WARMING_FRAMES, MEASURED_FRAMES = 60, 240  # of the screen
REPLAY = Path(__file__).with_name("page_replay.js")


def record(page: Page, command: str, recording: str) -> float:
    """Load the page, have it keep five seconds of messages, and give the share of a core that its server took."""
    with tempfile.TemporaryDirectory() as folder:
        env = os.environ | {"TRACTD_STATE_DIR": folder, "XDG_RUNTIME_DIR": folder}
        arguments = [command, "ui", "--no-browser", "--input", recording]
        with psutil.Popen(arguments, env=env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
            try:
                page.goto(server.stdout.readline().strip(), wait_until="networkidle")
                began, used = time.monotonic(), sum(server.cpu_times()[:2])
                page.evaluate("record", (WARMING_FRAMES + MEASURED_FRAMES) * 100 // 60)
                return (sum(server.cpu_times()[:2]) - used) / (time.monotonic() - began)
            finally:
                server.terminate()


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
    print(
        "| Command | Main thread, ms a frame | All of Chromium, ms a frame | Server, % of a core |\n|---|---|---|---|"
    )
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for command in commands or ["tractd"]:
            with browser.new_page(viewport=LAPTOP) as page:
                page.add_init_script(path=REPLAY)
                server = record(page, command, recording)
                main_thread, whole = replay(browser, page)
            print(f"| {command} | {main_thread:.1f} | {whole:.1f} | {100 * server:.1f} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

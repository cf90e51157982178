"""The page's cost in Chromium while a recording plays: `python -m benchmarks.page RECORDING [TRACTD...]`.

Each TRACTD is a `tractd` command to compare, by default this one. Times are CPU times, so a busy machine changes them
little; it draws fewer frames, each of which then takes in more messages. 60 frames a second need under 16.7 ms each.
"""

import os
import shutil
import subprocess
import sys
import tempfile

import psutil
from playwright.sync_api import Browser, sync_playwright

LAPTOP = {"width": 1366, "height": 657}
WARMING_MS, MEASURED_MS = 3000, 12000
COUNT_FRAMES = "window.drawn = 0; requestAnimationFrame(function count() { drawn++; requestAnimationFrame(count); })"


def measure(browser: Browser, address: str, server: psutil.Process) -> str:
    with browser.new_page(viewport=LAPTOP) as page:
        page.add_init_script(COUNT_FRAMES)
        devtools = page.context.new_cdp_session(page)
        devtools.send("Performance.enable", {"timeDomain": "threadTicks"})

        def totals() -> list[float]:
            metrics = {one["name"]: one["value"] for one in devtools.send("Performance.getMetrics")["metrics"]}
            chromium = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
            seconds = [metrics["TaskDuration"], sum(one["cpuTime"] for one in chromium), sum(server.cpu_times()[:2])]
            return [metrics["Timestamp"], page.evaluate("drawn"), *seconds]

        page.goto(address)
        page.wait_for_timeout(WARMING_MS)
        before = totals()
        page.wait_for_timeout(MEASURED_MS)
        seconds, frames, main, whole, serving = (end - start for start, end in zip(before, totals(), strict=True))
    return (
        f"{frames / seconds:.0f} frames a second; a frame takes {1000 * main / frames:.1f} ms of the main thread and "
        f"{1000 * whole / frames:.1f} ms of all Chromium; the server takes {100 * serving / seconds:.1f} % of a core"
    )


def main(recording: str, *commands: str) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for command in commands or ["tractd"]:
            with tempfile.TemporaryDirectory() as folder:
                env = os.environ | {"TRACTD_STATE_DIR": folder, "XDG_RUNTIME_DIR": folder}
                arguments = [command, "ui", "--no-browser", "--input", recording]
                with psutil.Popen(arguments, env=env, stdout=subprocess.PIPE, text=True) as server:
                    try:
                        print(f"{command}: {measure(browser, server.stdout.readline().strip(), server)}", flush=True)
                    finally:
                        server.terminate()


if __name__ == "__main__":
    main(*sys.argv[1:])

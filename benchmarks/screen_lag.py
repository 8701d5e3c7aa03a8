"""How late does the app's event loop run while the embedded model loads and does the demo?

A key press waits about that long. The app is drawn at 160 by 48, but to no terminal.
"""

import asyncio
import time
from statistics import quantiles

from midharness.cli import starts
from midharness.cli.runs import DEMO_PROJECT, DEMO_TASK
from midharness.tui.run_app import RunApp

TICK = 0.02


async def main():
    run = starts.new(DEMO_PROJECT, {"seed": 1, "approve": "never", "max_steps": 4})
    app, lags = RunApp(run, DEMO_TASK), {"loading": [], "computing": []}
    async with app.run_test(size=(160, 48)):
        while not app.view.ended:
            began = time.perf_counter()
            await asyncio.sleep(TICK)
            lag = (time.perf_counter() - began - TICK) * 1e3
            lags["computing" if app.view.steps else "loading"].append(lag)
    app.finish()
    for phase, times in lags.items():
        usual = quantiles(times, n=20)[-1]
        print(f"{phase}: 95th percentile {usual:.0f} ms, worst {max(times):.0f} ms")


if __name__ == "__main__":
    asyncio.run(main())

"""Draws docs/images/speed.png from the results of speed.py."""

import json
from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.ticker import FuncFormatter

HERE = Path(__file__).parent
COLOURS = {"Troth": "#1f6feb", "Chroma": "#d9822b", "mem0": "#8250df", "embedding": "#8b949e"}


def main() -> None:
    results = json.loads((HERE / "results" / "speed.json").read_text())
    searches = {
        int(name.split()[1]): part["median_ms"] for name, part in results.items() if name.startswith("search")
    }
    if "million" in results:
        searches[1_000_000] = {"Troth": results["million"]["median_ms"]["1000000"]}
    figure, (search, write) = plt.subplots(1, 2, figsize=(10, 3.8), width_ratios=(3, 2), layout="constrained")
    for name, colour in COLOURS.items():
        points = [(size, times[name]) for size, times in sorted(searches.items()) if name in times]
        style = (
            {"linestyle": ":", "label": "embedding alone"}
            if name == "embedding"
            else {"marker": "o", "label": name}
        )
        search.loglog(*zip(*points, strict=True), color=colour, **style)
    search.set(title="One search, embedding included", xlabel="memories in the scope", ylabel="median, ms")
    for axis in (search.xaxis, search.yaxis):
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.0f}"))
    search.legend(frameon=False)
    writes = results["write"]["median_ms"]
    bars = write.barh(
        list(writes), list(writes.values()), color=[COLOURS[name.split()[0]] for name in writes]
    )
    write.bar_label(bars, fmt="%.1f", padding=3)
    write.set(title="One write, at 5,000 memories", xlabel="median, ms")
    write.invert_yaxis()
    for axes in (search, write):
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(HERE.parent / "docs" / "images" / "speed.png", dpi=110)


if __name__ == "__main__":
    main()

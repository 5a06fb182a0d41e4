"""`plot.py JSON FILE` draws accuracy against speed, as a program for the peers' own Python."""

import json
import sys

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

OURS, THEIRS = "#0b62a4", "#666666"


def draw(taggers: list[dict], path: str) -> None:
    figure = Figure(figsize=(7, 3.8), layout="constrained")
    axes = figure.subplots()
    for tagger in taggers:
        name, speed = tagger["name"], tagger["speed"]
        colour = OURS if name.startswith("ncrf") else THEIRS
        label = {"color": colour, "textcoords": "offset points"}
        if tagger["accuracy"] is None:
            axes.axvline(speed, color=colour, linestyle="--", linewidth=1)
            top = {"xycoords": axes.get_xaxis_transform(), "va": "top"}
            axes.annotate(f"{name} (speed only)", (speed, 1), (5, -4), **top, **label)
        else:
            point = speed, 100 * tagger["accuracy"]
            axes.plot(*point, "o", color=colour, markersize=8)
            paper = {"facecolor": "white", "edgecolor": "none", "pad": 1}
            axes.annotate(name, point, (0, 9), ha="center", bbox=paper, **label)
    axes.set(xscale="log", xlabel="tokens a second on one core (log scale)")
    axes.set(ylabel="accuracy on UD 1.4 English (%)")
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.margins(0.12, 0.3)
    axes.grid(color="#eeeeee")
    axes.spines[["top", "right"]].set_visible(False)
    # Text stays text, and the same figures give the same file.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "ncrf"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    draw(json.loads(sys.argv[1]), sys.argv[2])

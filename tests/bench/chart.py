#!/usr/bin/env python3
"""Draws each sweep cell's ratio to each peer against the bytes it moves, with a panel for each device.

usage: chart.py RESULTS.json... > chart.svg

Each file is the --benchmark_out of a sweep. Files from one device share a panel.
"""

import json
import math
import statistics
import sys
from html import escape

# Mid tones, which read on white and on dark pages. Each peer has its own shape too.
INK = "#7d8590"
PEERS = {
    "Boost.Compute": ("#3987e5", "m-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0"),
    "CUB and Thrust": ("#199e70", "m0-4l4 7h-8z"),
    "parallel STL": ("#d9642a", "m-3-3h6v6h-6z"),
    "native loop": ("#b060d0", "m0-4l4 4-4 4-4-4z"),
}
GROUPS = {"CUB": "CUB and Thrust", "Thrust": "CUB and Thrust"}
WIDTH, LEFT, RIGHT, TOP, BOTTOM = 440, 50, 425, 42, 262


def read(paths):
    """Returns {device: {peer: [(bytes, ratio)]}}."""
    devices = {}
    for path in paths:
        with open(path, encoding="utf-8") as file:
            results = json.load(file)
        for cell in results["benchmarks"]:
            for who, seconds in cell.items():
                peer = GROUPS.get(who, who)
                if cell["name"].startswith("sweep/") and peer in PEERS:
                    peers = devices.setdefault(results["context"]["device"], {})
                    peers.setdefault(peer, []).append((cell["traffic"], seconds / cell["metakern"]))
    return devices


def log_axis(values, start, end):
    """Returns the powers of ten that span the values, and a function from value to position."""
    low = math.floor(math.log10(min(values)))
    high = max(math.ceil(math.log10(max(values))), low + 1)
    return range(low, high + 1), lambda v: round(start + (end - start) * (math.log10(v) - low) / (high - low))


def text(x, y, words, anchor="start", weight="normal"):
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" font-weight="{weight}">{escape(words)}</text>'


def line(path, opacity):
    return f'<path d="{path}" stroke="{INK}" opacity="{opacity}"/>'


def marks(peer, places):
    colour, shape = PEERS[peer]
    return f'<path fill="{colour}" opacity=".85" d="{"".join(f"M{x} {y}{shape}" for x, y in places)}"/>'


def panel(device, peers, every_point):
    x_powers, x = log_axis([moved for moved, _ in every_point], LEFT, RIGHT)
    y_powers, y = log_axis([1] + [ratio for _, ratio in every_point], BOTTOM, TOP)
    yield text(LEFT, 14, device if len(device) <= 50 else device[:49] + "…", weight="bold")
    yield text(LEFT, 31, "peer's time over metakern's: above 1x, metakern is faster")
    for power in y_powers:
        yield line(f"M{LEFT} {y(10**power)}H{RIGHT}", 1 if power == 0 else 0.25)
        yield text(LEFT - 6, y(10**power) + 4, f"{10**power:g}x", "end")
    for power in x_powers:
        if power % 3 == 0:
            yield line(f"M{x(10**power)} {TOP}V{BOTTOM}", 0.25)
            yield text(x(10**power), BOTTOM + 16, "1 " + ["B", "kB", "MB", "GB", "TB"][power // 3], "middle")
    yield text(RIGHT, BOTTOM + 32, "bytes moved", "end")
    for row, peer in enumerate(p for p in PEERS if p in peers):
        points, level = peers[peer], BOTTOM + 38 + 16 * row
        mean = statistics.geometric_mean(ratio for _, ratio in points)
        yield marks(peer, [(x(moved), y(ratio)) for moved, ratio in points] + [(LEFT + 4, level + 6)])
        yield text(LEFT + 14, level + 10, f"{peer}: geometric mean {mean:.2f}x over {len(points)} cells")


def main():
    devices = read(sys.argv[1:])
    if not devices:
        sys.exit("No sweep cells were given.\n\n" + __doc__)
    every_point = [point for peers in devices.values() for points in peers.values() for point in points]
    width, height = WIDTH * len(devices), BOTTOM + 42 + 16 * max(map(len, devices.values()))
    print(f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
          f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12" fill="{INK}">')
    for column, (device, peers) in enumerate(devices.items()):
        print(f'<g transform="translate({column * WIDTH})">', *panel(device, peers, every_point), "</g>", sep="\n")
    print("</svg>")


if __name__ == "__main__":
    main()

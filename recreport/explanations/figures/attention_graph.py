"""Reasoning paths as one graph, with each edge as wide as its weight."""

from collections import Counter

from recreport.explanations.figures.shading import NEGATIVE, POSITIVE
from recreport.explanations.pages.attention import Graph
from recreport.render.figures.canvas import Canvas
from recreport.render.theme import GREY

_NODE = {"boxstyle": "round,pad=0.3", "facecolor": "white", "edgecolor": GREY, "linewidth": 0.6}
_RELATION = {"boxstyle": "square,pad=0.1", "facecolor": "white", "edgecolor": "none"}


def draw(canvas: Canvas, graphs: list[Graph]) -> None:
    sizes = [Counter(step for step, _ in graph.nodes) for graph in graphs]
    height = 0.4 + 0.42 * max(max(size.values()) for size in sizes)
    titles = [graph.title for graph in graphs]
    panels = canvas.panels(titles, height=height, least_width=canvas.width, share_x=False, share_y=False)
    for axes, graph, size in zip(panels, graphs, sizes, strict=True):
        inches, places, placed = 0.5 * canvas.width / len(size), [], Counter[int]()
        for step, name in graph.nodes:
            places.append((step, (placed[step] + 0.5) / size[step]))
            placed[step] += 1
            axes.text(*places[-1], canvas.fit(name, inches), ha="center", va="center", bbox=_NODE)
        most = max((abs(edge.weight) for edge in graph.edges), default=0)
        for edge in graph.edges:
            xs, ys = zip(places[edge.start], places[edge.end], strict=True)
            width = 0.4 + 4 * abs(edge.weight) / most if most else 1
            axes.plot(xs, ys, color=NEGATIVE if edge.weight < 0 else POSITIVE, linewidth=width)
            weight = f"{edge.weight:.2g}".replace("-", "−") if most else ""
            label = f"{canvas.fit(edge.relation, inches)} {weight}".strip()
            axes.text(sum(xs) / 2, sum(ys) / 2, label, ha="center", va="center", size=6, bbox=_RELATION)
        axes.set(xlim=(-0.35, max(size) + 0.35), ylim=(1, 0))
        axes.set_axis_off()

"""Attention between two sets of labels, as a shaded matrix."""

import numpy as np

from recreport.explanations.figures.shading import shading
from recreport.explanations.pages.attention import Matrix
from recreport.render.figures.canvas import Canvas
from recreport.render.text import one_line, shorten_apart

_LABEL_CHARACTERS = 18


def draw(canvas: Canvas, matrices: list[Matrix]) -> None:
    height = 1.1 + 0.13 * max(len(matrix.rows) for matrix in matrices)
    titles = [matrix.title for matrix in matrices]
    panels = canvas.panels(titles, height=height, least_width=3, share_x=False, share_y=False)
    for axes, matrix in zip(panels, matrices, strict=True):
        weights = np.array(matrix.weights, float)
        scale = shading(weights)
        axes.pcolormesh(weights, cmap=scale.cmap).set_clim(scale.get_clim())
        axes.invert_yaxis()
        columns, rows = (
            shorten_apart(map(one_line, labels), _LABEL_CHARACTERS)
            for labels in (matrix.columns, matrix.rows)
        )
        axes.set_xticks(
            np.arange(len(columns)) + 0.5, columns, rotation=45, ha="right", rotation_mode="anchor"
        )
        axes.set_yticks(np.arange(len(rows)) + 0.5, rows)
        axes.tick_params(length=0)
        canvas.figure.colorbar(scale, ax=axes)

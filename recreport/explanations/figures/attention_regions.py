"""Attention over the regions of an image."""

import base64
import io

import numpy as np
from matplotlib.patches import Rectangle
from PIL import Image

from recreport.explanations.figures.shading import shading
from recreport.explanations.pages.attention import Picture
from recreport.render.figures.canvas import Canvas

_MOST_OUTLINED = 20


def draw(canvas: Canvas, pictures: list[Picture]) -> None:
    titles = [picture.title for picture in pictures]
    panels = canvas.panels(titles, height=2.0, least_width=2.2, share_x=False, share_y=False)
    for axes, picture in zip(panels, pictures, strict=True):
        image = Image.open(io.BytesIO(base64.b64decode(picture.image)))
        # In grey, since the image's own colours would be taken for weights.
        axes.imshow(image.convert("L").convert("RGB"), extent=(0, image.width, image.height, 0))
        scale = shading([region[-1] for region in picture.regions])
        outline = 0.5 if len(picture.regions) <= _MOST_OUTLINED else 0
        for x, y, width, height, weight in picture.regions:
            corner, size = (x * image.width, y * image.height), (width * image.width, height * image.height)
            colour = scale.to_rgba(np.array([weight]), alpha=0.6)[0]
            axes.add_patch(Rectangle(corner, *size, facecolor=colour, edgecolor="#333333", linewidth=outline))
        axes.set_axis_off()
        canvas.figure.colorbar(scale, ax=axes, shrink=0.8)

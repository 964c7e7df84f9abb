"""The colours of plots. Blue and orange stay apart for the colour-blind, so they come first."""

BLUE, ORANGE, GREY = "#2459a9", "#d9730d", "#8c939d"
_OTHERS = "#2f9455", "#c7342f", "#8a5fc2", "#17a5b8", "#8c564b", "#e377c2", "#a3a018", "#444c56"
LINES = BLUE, ORANGE, *_OTHERS

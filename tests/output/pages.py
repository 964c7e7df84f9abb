"""Reading the HTML that a notebook is given."""

import re
from base64 import b64decode


def images(page):
    """The SVG text of each picture."""
    return [b64decode(text).decode() for text in re.findall(r'svg\+xml;base64,([^"]*)', page)]

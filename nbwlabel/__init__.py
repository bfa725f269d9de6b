"""Answer a hundred questions in Jupyter, and get labels for the whole data set."""

from importlib.metadata import version

import lazy_loader

# The public names are listed in __init__.pyi, and each is imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__version__ = version(__name__)

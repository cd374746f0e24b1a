"""Word vectors and word senses from symmetric patterns.

`__all__` is the public surface, listed in `__init__.pyi`. Each name loads on first use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

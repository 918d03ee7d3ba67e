"""The diagnostics. Each takes scores and a recipe as `rank` does, and returns a Report."""

import lazy_loader

# The names are listed in the stub beside this file, and imported when first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

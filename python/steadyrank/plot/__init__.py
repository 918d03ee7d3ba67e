"""The figures. Each takes a result, or anything that `rank` takes, and returns one plotnine object."""

import lazy_loader

# The names are listed in the stub beside this file, and imported when first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

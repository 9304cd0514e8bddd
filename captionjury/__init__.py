"""Caption Jury: human evaluation of image captions."""

from analysis.version import __version__ as __version__

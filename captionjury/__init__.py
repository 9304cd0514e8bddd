"""Caption Jury: human evaluation of image captions."""

__version__ = "0.2.0"

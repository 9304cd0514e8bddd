"""One request of an annotator: join, or record answers and deal more questions."""

from annotation.files.answers import ROLES
from annotation.importing.answers import import_answers
from annotation.management.importing import ImportCommand


class Command(ImportCommand):
    help = "Add answers that were collected elsewhere to a study."
    roles = ROLES
    import_table = staticmethod(import_answers)

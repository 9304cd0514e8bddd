from annotation.importing.questions import ROLES, import_questions
from annotation.management.importing import ImportCommand


class Command(ImportCommand):
    help = "Add a fixed list of questions to a study."
    roles = ROLES
    import_table = staticmethod(import_questions)

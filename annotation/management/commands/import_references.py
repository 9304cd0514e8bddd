from annotation.importing.references import ROLES, import_references
from annotation.management.importing import ImportCommand


class Command(ImportCommand):
    help = "Add reference captions for a study's images."
    roles = ROLES
    import_table = staticmethod(import_references)

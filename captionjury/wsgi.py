import os

from django.core.wsgi import get_wsgi_application

from captionjury.home import make_home

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "captionjury.settings")
make_home()
application = get_wsgi_application()

from django import template

from annotation.images.storage import signed_url

register = template.Library()
register.filter("signed_url", signed_url)

from django import template

from annotation.images import signed_url

register = template.Library()
register.filter("signed_url", signed_url)

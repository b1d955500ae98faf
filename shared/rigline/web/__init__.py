"""What the gateway's and the services' web apps share."""

from rigline.web.access import API, COOKIE, Actor, Authenticate, Role, requires
from rigline.web.app import AppPart, Health, build_app

__all__ = ["API", "COOKIE", "Actor", "AppPart", "Authenticate", "Health", "Role", "build_app", "requires"]

"""The application that Daphne serves: pages over HTTP, and each area's sockets."""

from channels.auth import AuthMiddlewareStack
from channels.routing import ProtocolTypeRouter, URLRouter
from django.core.asgi import get_asgi_application

from socialeval.web.navigation import areas

sockets = [pattern for area in areas() for pattern in getattr(area, "socketpatterns", ())]
application = ProtocolTypeRouter(
    {"http": get_asgi_application(), "websocket": AuthMiddlewareStack(URLRouter(sockets))}
)

"""The application that Daphne serves: pages over HTTP, and each area's sockets."""

from channels.auth import AuthMiddlewareStack
from channels.routing import ProtocolTypeRouter, URLRouter
from django.core.asgi import get_asgi_application

from socialeval.web.play import urls as play
from socialeval.web.work import urls as work

sockets = [*play.socketpatterns, *work.socketpatterns]
application = ProtocolTypeRouter(
    {"http": get_asgi_application(), "websocket": AuthMiddlewareStack(URLRouter(sockets))}
)

from django.urls import path

from socialeval.web.play import views
from socialeval.web.play.consumer import RoomConsumer

urlpatterns = [
    path("s/<slug:study>/play/", views.start, name="play"),
    path("seat/<slug:token>/", views.invitation, name="seat-invitation"),
    path("room/<int:episode>/", views.room, name="room"),
    path("room/<int:episode>/afterwards/", views.afterwards, name="room-afterwards"),
    path("room/<int:episode>/try-again/", views.try_again, name="room-try-again"),
    path("room/<int:episode>/stop/", views.stop, name="room-stop"),
]
socketpatterns = [path("room/<int:episode>/socket/", RoomConsumer.as_asgi())]

from django.urls import path

from socialeval.web.health import views

urlpatterns = [
    path("health/", views.server, name="health"),
    path("health/workers/", views.workers, name="health-of-workers"),
]

from django.urls import path

from socialeval.web.judges import views

urlpatterns = [
    path("s/<slug:study>/judges/", views.judges, name="judges"),
    path("s/<slug:study>/judges/<int:rater>/<int:rubric>/retry/", views.retry, name="retry-judge"),
]
